import { Type } from 'typebox';
import { show } from '../../../platform/calendar/typed-text.js';
import { JOB_STATES, WORK_DONE } from '../../../platform/contract/job.js';
import { MASK } from '../../../platform/support/secrets.js';
import type { ShownJob } from '../../actions/jobs.js';
import { anyJson, dictionary, flag, integer, oneOf, orNull, pick, text, time } from '../json-schema.js';
import { defineOperation } from '../operation.js';
import { Problem } from '../problem.js';
import { FILES } from './file-schemas.js';
import { JOB_TYPE_ID } from './job-types.js';
import { STEP, UNDOING } from './step-schemas.js';

/** The state of a job. */
export const STATE = oneOf(JOB_STATES);
/** Whether a cancelled job is still running. */
export const STOP_REQUESTED = flag('True while it runs on after being cancelled.');
/** A job's or a schedule's data in an answer. */
export const MASKED_DATA = dictionary(`The values of secret fields are \`${MASK}\`.`);

/** Goes with the data of a job or a schedule. */
export const DATA_VERSION = integer('The version of its plugin whose shape `data` has.');

const CAUSE = Type.Object({ name: Type.String(), message: Type.String(), code: orNull(Type.String()) });
const ERROR = Type.Object({
  attempt: Type.Integer(),
  at: time(),
  ...CAUSE.properties,
  causes: Type.Array(CAUSE, { description: 'The errors behind it, each followed by those behind that one.' }),
});
const PROGRESS = Type.Object({ done: Type.Number(), total: Type.Number(), message: orNull(Type.String()) });
const WAITING = Type.Object(
  {
    reason: text('A stable word, such as `time`, `parent`, `queue` or `approval`.'),
    message: Type.String(),
  },
  { description: 'With `explain`, why the job is not running.' },
);

/** A job, in full. */
export const JOB = Type.Object(
  {
    id: Type.String(),
    jobTypeId: JOB_TYPE_ID,
    name: Type.String(),
    state: STATE,
    data: MASKED_DATA,
    dataVersion: DATA_VERSION,
    priority: Type.Integer(),
    attempts: integer('How many attempts have started.'),
    createdAt: time(),
    scheduledAt: time(
      'When the next or latest attempt is, or was, due. If its steps wait for an answer, when it would give up.',
    ),
    startedAt: orNull(time()),
    finishedAt: orNull(time()),
    stopRequested: STOP_REQUESTED,
    undoing: UNDOING,
    workDone: orNull(oneOf(WORK_DONE, 'How far it came, if it was cancelled while it ran.')),
    result: anyJson('What the job returned.'),
    error: orNull(text('The latest error, unless the job has since succeeded.')),
    errors: Type.Array(ERROR, { description: 'Failed and interrupted attempts, oldest first.' }),
    progress: orNull(PROGRESS),
    logs: Type.Array(Type.Object({ attempt: Type.Integer(), at: time(), message: Type.String() }), {
      description: 'The latest lines, oldest first.',
    }),
    steps: Type.Array(STEP, { description: 'In the order in which they began, waits included.' }),
    files: FILES,
    waiting: orNull(WAITING),
    scheduleId: orNull(text('The schedule that made it.')),
    eventId: orNull(text('The event that made it.')),
    batchId: orNull(text('The batch that it is a member of.')),
    after: orNull(text('The job that it continues.')),
    afterBatch: orNull(text('The batch that it continues.')),
    childIds: Type.Array(Type.String(), { description: 'The jobs that continue it.' }),
    key: orNull(Type.String()),
    orderKey: orNull(Type.String()),
    holdsLine: flag(
      'It has failed, and later jobs with its ordering key wait until it is retried or skipped.',
    ),
  },
  { title: 'Job' },
);

/** Another store's job gets the same answer as one that never was. */
export function found<Job>(id: string, job: Job | undefined): Job {
  if (job === undefined) throw new Problem('unknown_job', `This store has no job "${show(id)}".`);
  return job;
}

/** The job with exactly the fields that the API documents. */
export const jobAnswer = (job: ShownJob) => pick(JOB, job);

/** `GET /jobs/{id}`. */
export const getJob = defineOperation({
  name: 'getJob',
  method: 'GET',
  path: '/jobs/{id}',
  summary: 'Read a job',
  query: Type.Object({
    explain: Type.Boolean({
      description: 'Also find out why a job is waiting, which takes longer.',
      default: false,
    }),
  }),
  answer: JOB,
  problems: ['unknown_job'],
  async handle({ store: { jobs }, id, input }) {
    return jobAnswer(found(id, await (input.explain ? jobs.explain(id) : jobs.get(id))));
  },
});
