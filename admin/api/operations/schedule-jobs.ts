import { Type } from 'typebox';
import { dictionary, givenTime, input, oneOf, text } from '../json-schema.js';
import { defineOperation, type Operation } from '../operation.js';
import { JOB_TYPE_ID } from './job-types.js';

const DATA = dictionary("The job's data. Every value is a string.");

const OPTIONS = {
  dataVersion: Type.Integer({
    description:
      "The type's `dataVersion` that the data was written for, by default today's. Older data is upgraded and checked when the job starts.",
    minimum: 1,
  }),
  runAt: givenTime('Not before this time.'),
  runAtLocal: Type.String({
    description:
      "Not before the store's clock shows this. A time that the clock skips means the end of the gap, and one that it repeats means the first.",
    examples: ['2031-03-09T02:30'],
  }),
  delayMs: Type.Integer({ description: 'Not before this long from now.', minimum: 0 }),
  priority: Type.Integer({
    description: 'Within a store, a higher priority starts first. 0 by default.',
    minimum: -1000,
    maximum: 1000,
  }),
  orderKey: text("A store's jobs that share an ordering key run one at a time, in the order scheduled."),
  onFailure: oneOf(
    ['continue', 'hold'],
    'With `hold`, a job that fails for good keeps its turn until it is retried or skipped. `continue` by default.',
  ),
  after: text('The id of a job to wait for.'),
  afterBatch: text('The id of a batch to wait for.'),
  runIf: oneOf(['succeeded', 'ended'], 'How that job or batch must end. `succeeded` by default.'),
};

const KEY_OPTIONS = {
  key: text("At most one job of a type waits under a key. A request that finds one gets that job's id."),
  onDuplicate: oneOf(['keep', 'replace'], '`replace` gives the waiting job the new data, time and priority.'),
};

const PROBLEMS = [
  'backlog_full',
  'data_too_large',
  'invalid_data',
  'invalid_option',
  'missing_file',
  'unknown_job_type',
  'not_installed',
  'unknown_parent',
] as const;

/** `POST /jobs`. */
export const scheduleJob = defineOperation({
  name: 'scheduleJob',
  method: 'POST',
  path: '/jobs',
  summary: 'Schedule a job',
  description:
    'Needs the right `run`. Answers once the job is committed. To give it files, send a multipart body.',
  body: input({ jobTypeId: JOB_TYPE_ID }, { data: DATA, ...OPTIONS, ...KEY_OPTIONS }, 'NewJob'),
  status: 201,
  answer: Type.Object({ id: text("The job's id.") }),
  problems: ['file_too_large', 'storage_full', 'unknown_file', ...PROBLEMS],
  beforeFiles: (store, { jobTypeId }) => store.send.checkRight(jobTypeId, {}),
  location: ({ id }) => `/jobs/${id}`,
  async handle(call) {
    const { jobTypeId, data = {}, ...options } = call.input;
    const answerOf = ([id]: string[]) => ({ id: id! });
    const destination = call.keyed && call.idempotency.destination(call.keyed, answerOf);
    return answerOf(
      await call.store.send.job(jobTypeId, data, { ...options, files: call.files }, destination),
    );
  },
});

/** `POST /jobs/bulk`. */
export function scheduleJobs(maxItems: number): Operation {
  const items = Type.Array(DATA, { description: 'The data of each job.', minItems: 1, maxItems });
  return defineOperation({
    name: 'scheduleJobs',
    method: 'POST',
    path: '/jobs/bulk',
    summary: 'Schedule many jobs of one type',
    description: 'Needs the right `run`. Stores all of them or none.',
    body: input({ jobTypeId: JOB_TYPE_ID, items }, OPTIONS, 'NewJobs'),
    status: 201,
    answer: Type.Object({
      ids: Type.Array(Type.String(), { description: "The jobs' ids, in the order of the items." }),
    }),
    problems: ['batch_too_large', ...PROBLEMS],
    async handle(call) {
      const { jobTypeId, items, ...options } = call.input;
      const answerOf = (ids: string[]) => ({ ids });
      const destination = call.keyed && call.idempotency.destination(call.keyed, answerOf);
      return answerOf(await call.store.send.jobs(jobTypeId, items, options, destination));
    },
  });
}
