import { show } from '../../../platform/calendar/typed-text.js';
import { JOB_STATES } from '../../../platform/contract/job.js';
import { MASK } from '../../../platform/support/secrets.js';
import type { ShownJob } from '../../actions/jobs.js';
import { choice, dictionary, flag, integer, list, orNull, output, pick, text, time } from '../json-schema.js';
import type { Call, Operation } from '../operation.js';
import { Problem } from '../problem.js';
import { JOB_TYPE_ID } from './job-types.js';

/** The state of a job. */
export const STATE = choice(JOB_STATES);
/** A job's or a schedule's data in an answer. */
export const MASKED_DATA = dictionary(`The values of secret fields are \`${MASK}\`.`);

const CAUSE = output({ name: text(), message: text(), code: orNull(text()) });
const ERROR = output({
  attempt: integer(),
  at: time(),
  ...CAUSE.properties,
  causes: list(CAUSE, 'The errors behind it, each followed by those behind that one.'),
});
const PROGRESS = output({ done: { type: 'number' }, total: { type: 'number' }, message: orNull(text()) });
const WAITING = output({
  reason: text('A stable word, such as `time`, `parent` or `queue`.'),
  message: text(),
});

const JOB = output(
  {
    id: text(),
    jobTypeId: JOB_TYPE_ID,
    name: text(),
    state: STATE,
    data: MASKED_DATA,
    priority: integer(),
    attempts: integer('How many attempts have started.'),
    createdAt: time(),
    scheduledAt: time('When the next or latest attempt is, or was, due.'),
    startedAt: orNull(time()),
    finishedAt: orNull(time()),
    result: {
      type: ['object', 'array', 'string', 'number', 'boolean', 'null'],
      description: 'What the job returned.',
    },
    error: orNull(text('The latest error, unless the job has since succeeded.')),
    errors: list(ERROR, 'Failed and interrupted attempts, oldest first.'),
    progress: orNull(PROGRESS),
    logs: list(
      output({ attempt: integer(), at: time(), message: text() }),
      'The latest lines, oldest first.',
    ),
    waiting: orNull({ ...WAITING, description: 'With `explain`, why the job has not started.' }),
    scheduleId: orNull(text('The schedule that made it.')),
    eventId: orNull(text('The event that made it.')),
    batchId: orNull(text('The batch that it is a member of.')),
    after: orNull(text('The job that it continues.')),
    afterBatch: orNull(text('The batch that it continues.')),
    childIds: list(text(), 'The jobs that continue it.'),
    key: orNull(text()),
    orderKey: orNull(text()),
  },
  'Job',
);

/** Another store's job gets the same answer as one that never was. */
export function found<Job>(id: string, job: Job | undefined): Job {
  if (job === undefined) throw new Problem('unknown_job', `This store has no job "${show(id)}".`);
  return job;
}

/** The job with exactly the fields that the API documents. */
export function jobAnswer(job: ShownJob): object {
  return pick(JOB, {
    ...job,
    errors: job.errors.map((error) =>
      pick(ERROR, { ...error, causes: error.causes.map((cause) => pick(CAUSE, cause)) }),
    ),
    progress: job.progress && pick(PROGRESS, job.progress),
    waiting: job.waiting && pick(WAITING, job.waiting),
  });
}

/** `GET /jobs/{id}`. */
export const getJob: Operation = {
  name: 'getJob',
  method: 'GET',
  path: '/jobs/{id}',
  summary: 'Read a job',
  query: { explain: flag('Also find out why a job is waiting, which takes longer.', { default: false }) },
  status: 200,
  answer: JOB,
  problems: ['unknown_job'],
  async handle({ store: { jobs }, id, input }: Call<{ explain: boolean }>) {
    return jobAnswer(found(id, await (input.explain ? jobs.explain(id) : jobs.get(id))));
  },
};
