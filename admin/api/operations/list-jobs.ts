import { type Static, Type } from 'typebox';
import { JOB_STATES } from '../../../platform/contract/job.js';
import { MATCH_PLACES, SEARCH_SCOPES } from '../../../platform/contract/job-list.js';
import type { JobFilter, JobSummary } from '../../../platform/queue/job-finder.js';
import { LONGEST_SEARCH } from '../../../platform/queue/search-text.js';
import { checkInstant } from '../../../platform/support/checks.js';
import { parseId } from '../../../platform/support/text.js';
import { dictionary, flag, givenTime, oneOf, orNull, pick, text, time } from '../json-schema.js';
import { defineOperation } from '../operation.js';
import { JOB, STATE } from './get-job.js';
import { JOB_TYPE_ID } from './job-types.js';
import { UNDOING } from './step-schemas.js';

const AN_ID = { pattern: '^[1-9][0-9]{0,14}$', examples: ['42'] };

const QUERY = Type.Partial(
  Type.Object({
    state: Type.Array(STATE, {
      description: 'Only jobs in these states. Repeat the parameter, or use commas.',
    }),
    jobTypeId: JOB_TYPE_ID,
    search: Type.String({
      description:
        'A whole value or whole words, in any letter case. `*` stands for any text. Secrets never match.',
      maxLength: LONGEST_SEARCH,
    }),
    searchIn: oneOf(
      SEARCH_SCOPES,
      "By default `lookupFields` if one of them has the value in any of the store's jobs.",
    ),
    from: givenTime('Only jobs whose `at` is this or later.'),
    until: givenTime('Only jobs whose `at` is earlier.'),
    batchId: Type.String({ description: 'Only the members of this batch.', ...AN_ID }),
    after: Type.String({ description: 'Only the jobs that continue this job.', ...AN_ID }),
    limit: Type.Integer({ description: 'The most jobs on the page.', minimum: 1, maximum: 200, default: 50 }),
    cursor: text('The `next` of the page before.'),
    count: flag('Also count the jobs on all pages.'),
  }),
);

const JOB_MATCH = Type.Object(
  {
    place: oneOf(MATCH_PLACES),
    field: orNull(text("The field's name, if the place is `data`.")),
    before: Type.String(),
    text: text('What matched. `before` and `after` have a little of the text around it.'),
    after: Type.String(),
  },
  { title: 'JobMatch' },
);

const JOB_SUMMARY = Type.Object(
  {
    id: Type.String(),
    jobTypeId: Type.String(),
    name: Type.String(),
    state: STATE,
    data: orNull(dictionary('Masked. Null if it is too large for a list.')),
    dataPreview: orNull(dictionary('In place of data that is too large: the start of its first fields.')),
    attempts: Type.Integer(),
    error: orNull(Type.String()),
    undoing: UNDOING,
    undoFailed: flag('Whether the undo of one of its steps has failed for good.'),
    scheduledAt: JOB.properties.scheduledAt,
    at: time('When it ended or, until then, when it was made.'),
    matches: Type.Array(JOB_MATCH, { description: 'Where the search found it.' }),
  },
  { title: 'JobSummary' },
);

/** The plus sign of an offset arrives as a space unless the caller has escaped it. */
function readTime(name: string, value: string | undefined): Date | undefined {
  return value === undefined
    ? undefined
    : new Date(checkInstant(name, value.replace(/(:[\d.]+) (?=\d)/, '$1+')));
}

function filterOf(query: Static<typeof QUERY>): JobFilter {
  return {
    states: JOB_STATES.filter((each) => query.state?.includes(each) ?? true),
    jobTypeId: query.jobTypeId?.toLowerCase(),
    search: query.search,
    searchIn: query.searchIn,
    from: readTime('from', query.from),
    until: readTime('until', query.until),
    batchId: parseId(query.batchId),
    parentId: parseId(query.after),
  };
}

/** Spelt out, since `pick` is slow for so many objects. */
function answerOf(job: JobSummary): Static<typeof JOB_SUMMARY> {
  return {
    id: job.id,
    jobTypeId: job.jobTypeId,
    name: job.name,
    state: job.state,
    data: job.data ?? null,
    dataPreview: job.dataPreview ?? null,
    attempts: job.attempts,
    error: job.error ?? null,
    undoing: job.undoing ?? null,
    undoFailed: job.undoFailed,
    scheduledAt: job.dueAt,
    at: job.at,
    matches: job.matches.map((match) => pick(JOB_MATCH, match)),
  };
}

/** `GET /jobs`. */
export const listJobs = defineOperation({
  name: 'listJobs',
  method: 'GET',
  path: '/jobs',
  summary: 'List jobs, the latest first',
  query: QUERY,
  answer: Type.Object({
    jobs: Type.Array(JOB_SUMMARY),
    next: orNull(text('The `cursor` of the next page, if there is one.')),
    searchedIn: orNull(oneOf(SEARCH_SCOPES, 'How far the search reached.')),
    count: orNull(
      Type.Object({
        value: Type.Integer(),
        isExact: flag('False if counting stopped, and there are more.'),
      }),
    ),
  }),
  problems: ['invalid_option'],
  async handle({ store, searches, input }) {
    const filter = filterOf(input);
    const paging = { cursor: input.cursor, limit: input.limit!, count: input.count };
    const page = await searches.take(store.tenantId, () => store.jobs.find(filter, paging));
    const { jobs, next = null, searchedIn = null, count = null } = page;
    return {
      jobs: jobs.map(answerOf),
      next,
      searchedIn,
      count,
    };
  },
});
