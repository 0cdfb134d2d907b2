import type { ScheduleOptions } from '../../../platform/contract/job-options.js';
import { choice, dictionary, givenTime, input, integer, list, output, text } from '../json-schema.js';
import type { Call, Operation } from '../operation.js';
import { JOB_TYPE_ID } from './job-types.js';

const DATA = dictionary("The job's data. Every value is a string.");

const OPTIONS = {
  runAt: givenTime('Not before this time.'),
  delayMs: integer('Not before this long from now.', { minimum: 0 }),
  priority: integer('Within a store, a higher priority starts first. 0 by default.', {
    minimum: -1000,
    maximum: 1000,
  }),
  orderKey: text("A store's jobs that share an ordering key run one at a time, in the order scheduled."),
  after: text('The id of a job to wait for.'),
  afterBatch: text('The id of a batch to wait for.'),
  runIf: choice(['succeeded', 'ended'], 'How that job or batch must end. `succeeded` by default.'),
};

const KEY_OPTIONS = {
  key: text("At most one job of a type waits under a key. A request that finds one gets that job's id."),
  onDuplicate: choice(
    ['keep', 'replace'],
    '`replace` gives the waiting job the new data, time and priority.',
  ),
};

const PROBLEMS = [
  'backlog_full',
  'data_too_large',
  'invalid_data',
  'invalid_option',
  'unknown_job_type',
  'unknown_parent',
] as const;

/** `POST /jobs`. */
export const scheduleJob: Operation = {
  name: 'scheduleJob',
  method: 'POST',
  path: '/jobs',
  summary: 'Schedule a job',
  description: 'Answers once the job is committed.',
  body: input({ jobTypeId: JOB_TYPE_ID }, { data: DATA, ...OPTIONS, ...KEY_OPTIONS }, 'NewJob'),
  status: 201,
  answer: output({ id: text("The job's id.") }),
  problems: PROBLEMS,
  location: ({ id }: { id: string }) => `/jobs/${id}`,
  async handle(call: Call<ScheduleOptions & { jobTypeId: string; data?: object }>) {
    const { jobTypeId, data = {}, ...options } = call.input;
    const answerOf = ([id]: string[]) => ({ id });
    const destination = call.keyed && call.idempotency.destination(call.keyed, answerOf);
    return answerOf(await call.store.send.job(jobTypeId, data, options, destination));
  },
};

/** `POST /jobs/bulk`. */
export function scheduleJobs(maxItems: number): Operation {
  const items = list(DATA, 'The data of each job.', { minItems: 1, maxItems });
  return {
    name: 'scheduleJobs',
    method: 'POST',
    path: '/jobs/bulk',
    summary: 'Schedule many jobs of one type',
    description: 'Stores all of them or none.',
    body: input({ jobTypeId: JOB_TYPE_ID, items }, OPTIONS, 'NewJobs'),
    status: 201,
    answer: output({ ids: list(text(), "The jobs' ids, in the order of the items.") }),
    problems: ['batch_too_large', ...PROBLEMS],
    async handle(call: Call<ScheduleOptions & { jobTypeId: string; items: object[] }>) {
      const { jobTypeId, items, ...options } = call.input;
      const answerOf = (ids: string[]) => ({ ids });
      const destination = call.keyed && call.idempotency.destination(call.keyed, answerOf);
      return answerOf(await call.store.send.jobs(jobTypeId, items, options, destination));
    },
  };
}
