import { Type } from 'typebox';
import { MOST_VALUES, SHORTEST_VALUE } from '../../actions/erasures.js';
import { input, integer, orNull, pick, time } from '../json-schema.js';
import { defineOperation, type Operation } from '../operation.js';

const COUNTS = {
  jobs: integer('The jobs that have a value anywhere, in any state.'),
  cancelled: integer('The unfinished jobs that are cancelled.'),
  files: integer('The files of those jobs, which are deleted.'),
  events: Type.Integer(),
  batches: Type.Integer(),
  schedules: integer('The named schedules that are removed.'),
  eventLogLines: Type.Integer(),
  auditEntries: Type.Integer(),
  left: integer(
    'The jobs and schedules that keep the values until those are erased again, because only an operator may cancel them.',
  ),
  unsure: integer(
    "The keys that are left because they may be someone else's. Each has a value as a part of a longer word, as `cart-ann@example.com` has. Unless this and `left` are 0, the erasure is only partly done.",
  ),
};

const PREVIEW = Type.Object(
  {
    ...COUNTS,
    unsureKeys: Type.Array(Type.String(), {
      description: `The first ${MOST_VALUES} of the \`unsure\` keys, with secrets masked. To erase one with all that has it, add it to the values.`,
    }),
  },
  { title: 'ErasurePreview' },
);

const ERASURE = Type.Object(
  {
    id: Type.String(),
    state: Type.Unsafe<'running' | 'done'>({ type: 'string', enum: ['running', 'done'] }),
    percent: integer('Roughly how far it is.'),
    stopping: integer('The cancelled jobs that it is waiting for.'),
    ...COUNTS,
    startedAt: time(),
    finishedAt: orNull(time()),
  },
  { title: 'Erasure' },
);

const VALUES = input({
  values: Type.Array(Type.String(), {
    description: `From 1 to ${MOST_VALUES} texts, each with at least ${SHORTEST_VALUE} letters or digits. They match as a search does.`,
    examples: [['ann@example.com', 'Ann Lee']],
  }),
});

const WHO = 'It needs a token that can write, and is not kept to some job types or routing keys.';

/** The operations under `/erasures`. */
export const erasureOperations: Operation[] = [
  defineOperation({
    name: 'previewErasure',
    method: 'POST',
    path: '/erasures/preview',
    summary: 'Count what an erasure would change',
    description: `It changes nothing, and its answer is not kept for an idempotency key. ${WHO}`,
    body: VALUES,
    answer: PREVIEW,
    problems: ['invalid_option'],
    handle: ({ store, searches, input: { values } }) =>
      searches.take(store.tenantId, () => store.erasures.preview({ values })),
  }),
  defineOperation({
    name: 'startErasure',
    method: 'POST',
    path: '/erasures',
    summary: "Erase a customer's values from the store",
    description: `It goes on in the background. An idempotency key is remembered only until it is done. ${WHO}`,
    body: VALUES,
    status: 201,
    answer: ERASURE,
    problems: ['invalid_option'],
    location: ({ id }) => `/erasures/${id}`,
    async handle({ change, input: { values } }) {
      let carryOut!: () => unknown;
      const answer = await change(async ({ erasures }) => {
        const stored = await erasures.store({ values });
        carryOut = stored.carryOut;
        return pick(ERASURE, stored.erasure);
      });
      carryOut();
      return answer;
    },
  }),
  defineOperation({
    name: 'listErasures',
    method: 'GET',
    path: '/erasures',
    summary: 'List the latest 50 erasures',
    description: WHO,
    answer: Type.Object({ erasures: Type.Array(ERASURE) }),
    problems: ['forbidden'],
    handle: async ({ store }) => ({
      erasures: (await store.erasures.list()).map((each) => pick(ERASURE, each)),
    }),
  }),
  defineOperation({
    name: 'getErasure',
    method: 'GET',
    path: '/erasures/{id}',
    summary: 'See how far an erasure is',
    description: WHO,
    answer: ERASURE,
    problems: ['forbidden', 'unknown_erasure'],
    handle: async ({ store, id }) => pick(ERASURE, await store.erasures.get(id)),
  }),
];
