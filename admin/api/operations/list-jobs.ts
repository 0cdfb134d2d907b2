import { type Static, Type } from 'typebox';
import { JOB_STATES } from '../../../platform/contract/job.js';
import { type JobFilter, spellingsOf } from '../../../platform/queue/job-finder.js';
import { checkInstant } from '../../../platform/support/checks.js';
import { parseId, storableText } from '../../../platform/support/text.js';
import { dictionary, givenTime, orNull, pick, time } from '../json-schema.js';
import { defineOperation } from '../operation.js';
import { STATE } from './get-job.js';
import { JOB_TYPE_ID } from './job-types.js';

const LONGEST_SEARCH = 500;
const AN_ID = { pattern: '^[1-9][0-9]{0,14}$', examples: ['42'] };

const QUERY = Type.Partial(
  Type.Object({
    state: Type.Array(STATE, {
      description: 'Only jobs in these states. Repeat the parameter, or use commas.',
    }),
    jobTypeId: JOB_TYPE_ID,
    search: Type.String({
      description: "A job's id, or part of a value in its data that is not secret.",
      maxLength: LONGEST_SEARCH,
    }),
    from: givenTime('Only jobs whose `at` is this or later.'),
    until: givenTime('Only jobs whose `at` is earlier.'),
    batchId: Type.String({ description: 'Only the members of this batch.', ...AN_ID }),
    after: Type.String({ description: 'Only the jobs that continue this job.', ...AN_ID }),
    limit: Type.Integer({ description: 'The most jobs on the page.', minimum: 1, maximum: 200, default: 50 }),
    cursor: Type.String({ description: 'The `next` of the page before.' }),
  }),
);

const JOB_SUMMARY = Type.Object(
  {
    id: Type.String(),
    jobTypeId: Type.String(),
    name: Type.String(),
    state: STATE,
    data: orNull(dictionary('Masked. Null if it is too large for a list.')),
    attempts: Type.Integer(),
    error: orNull(Type.String()),
    scheduledAt: time('When the next or latest attempt is, or was, due.'),
    at: time('When it ended or, until then, when it was made.'),
  },
  { title: 'JobSummary' },
);

/** The plus sign of an offset arrives as a space unless the caller has escaped it. */
function readTime(name: string, value: string | undefined): Date | undefined {
  return value === undefined
    ? undefined
    : new Date(checkInstant(name, value.replace(/(:[\d.]+) (?=\d)/, '$1+')));
}

function filterOf({
  state,
  jobTypeId,
  search = '',
  from,
  until,
  batchId,
  after,
}: Static<typeof QUERY>): JobFilter {
  return {
    states: JOB_STATES.filter((each) => state?.includes(each) ?? true),
    jobTypeId: jobTypeId?.toLowerCase(),
    search: spellingsOf(storableText(search, Infinity)),
    from: readTime('from', from),
    until: readTime('until', until),
    batchId: parseId(batchId),
    parentId: parseId(after),
  };
}

/** `GET /jobs`. */
export const listJobs = defineOperation({
  name: 'listJobs',
  method: 'GET',
  path: '/jobs',
  summary: 'List jobs, the latest first',
  query: QUERY,
  status: 200,
  answer: Type.Object({
    jobs: Type.Array(JOB_SUMMARY),
    next: orNull(Type.String({ description: 'The `cursor` of the next page, if there is one.' })),
  }),
  problems: ['invalid_option'],
  async handle({ store, searches, input }) {
    const filter = filterOf(input);
    const paging = { cursor: input.cursor, limit: input.limit! };
    const { jobs, next = null } = await searches.take(store.tenantId, () => store.jobs.find(filter, paging));
    return { jobs: jobs.map((job) => pick(JOB_SUMMARY, { ...job, scheduledAt: job.dueAt })), next };
  },
});
