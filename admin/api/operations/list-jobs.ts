import { JOB_STATES, type JobState } from '../../../platform/contract/job.js';
import { type JobFilter, spellingsOf } from '../../../platform/queue/job-finder.js';
import { checkInstant } from '../../../platform/support/checks.js';
import { parseId, storableText } from '../../../platform/support/text.js';
import { givenTime, integer, list, orNull, output, pick, text, time } from '../json-schema.js';
import type { Call, Operation } from '../operation.js';
import { MASKED_DATA, STATE } from './get-job.js';
import { JOB_TYPE_ID } from './job-types.js';

const LONGEST_SEARCH = 500;
const AN_ID = { pattern: '^[1-9][0-9]{0,14}$', examples: ['42'] };

interface Query extends Partial<
  Record<'jobTypeId' | 'search' | 'from' | 'until' | 'batchId' | 'after' | 'cursor', string>
> {
  state?: JobState[];
  limit: number;
}

const JOB_SUMMARY = output(
  {
    id: text(),
    jobTypeId: text(),
    name: text(),
    state: STATE,
    data: orNull({ ...MASKED_DATA, description: 'Masked. Null if it is too large for a list.' }),
    attempts: integer(),
    error: orNull(text()),
    scheduledAt: time('When the next or latest attempt is, or was, due.'),
    at: time('When it ended or, until then, when it was made.'),
  },
  'JobSummary',
);

/** The plus sign of an offset arrives as a space unless the caller has escaped it. */
function readTime(name: string, value: string | undefined): Date | undefined {
  return value === undefined
    ? undefined
    : new Date(checkInstant(name, value.replace(/(:[\d.]+) (?=\d)/, '$1+')));
}

function filterOf({ state, jobTypeId, search = '', from, until, batchId, after }: Query): JobFilter {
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
export const listJobs: Operation = {
  name: 'listJobs',
  method: 'GET',
  path: '/jobs',
  summary: 'List jobs, the latest first',
  query: {
    state: list(STATE, 'Only jobs in these states. Repeat the parameter, or use commas.'),
    jobTypeId: JOB_TYPE_ID,
    search: text("A job's id, or part of a value in its data that is not secret.", {
      maxLength: LONGEST_SEARCH,
    }),
    from: givenTime('Only jobs whose `at` is this or later.'),
    until: givenTime('Only jobs whose `at` is earlier.'),
    batchId: text('Only the members of this batch.', AN_ID),
    after: text('Only the jobs that continue this job.', AN_ID),
    limit: integer('The most jobs on the page.', { minimum: 1, maximum: 200, default: 50 }),
    cursor: text('The `next` of the page before.'),
  },
  status: 200,
  answer: output({
    jobs: list(JOB_SUMMARY),
    next: orNull(text('The `cursor` of the next page, if there is one.')),
  }),
  problems: ['invalid_option'],
  async handle({ store, searches, input }: Call<Query>) {
    const filter = filterOf(input);
    const paging = { cursor: input.cursor, limit: input.limit };
    const { jobs, next = null } = await searches.take(store.tenantId, () => store.jobs.find(filter, paging));
    return { jobs: jobs.map((job) => pick(JOB_SUMMARY, { ...job, scheduledAt: job.dueAt })), next };
  },
};
