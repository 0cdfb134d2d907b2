import { Type } from 'typebox';
import { flag, input, pick, text } from '../json-schema.js';
import { defineOperation } from '../operation.js';
import { Problem } from '../problem.js';
import { found, STATE, STOP_REQUESTED } from './get-job.js';
import { UNDOING } from './step-schemas.js';

const CHANGE = {
  method: 'POST',
  body: input({}),
  answer: Type.Object(
    { id: Type.String(), state: STATE, stopRequested: STOP_REQUESTED, undoing: UNDOING },
    { title: 'ChangedJob' },
  ),
} as const;

/** `POST /jobs/{id}/cancel`. */
export const cancelJob = defineOperation({
  ...CHANGE,
  name: 'cancelJob',
  path: '/jobs/{id}/cancel',
  summary: 'Cancel a job',
  description:
    'Needs the right `cancel`. A running job is told to stop, and stays `processing` until it does. It may finish its work all the same: see `workDone`. A job with steps to undo has `undoing` set, and ends when they are undone. A cancelled job stays as it is.',
  problems: ['unknown_job', 'wrong_state'],
  async handle(call) {
    // An idempotency key needs the transaction that stores it.
    if (!call.keyed && (await call.store.cancelIfWaiting(call.id))) {
      return { id: call.id, state: 'cancelled' as const, stopRequested: false, undoing: null };
    }
    return call.change(async ({ jobs }) => {
      const job = found(call.id, await jobs.changeOne('cancel', call.id));
      const fate = job.undoing ?? job.state;
      if (job.isChanged || fate === 'cancelled') return pick(CHANGE.answer, job);
      throw new Problem('wrong_state', `Job ${job.id} has already ${fate}, so it cannot be cancelled.`);
    });
  },
});

/** `POST /jobs/{id}/retry`. */
export const retryJob = defineOperation({
  ...CHANGE,
  name: 'retryJob',
  path: '/jobs/{id}/retry',
  summary: 'Retry a job',
  description:
    'Enqueues a failed or cancelled job with a fresh allowance of attempts, or a scheduled job now. ' +
    'Needs the right `retry`, or `run` if the job is scheduled, was cancelled by the platform, or may have done all its work. ' +
    'With `fromStep` it also needs `run` if a step would do work again that has not been undone.',
  body: input(
    {},
    {
      repeat: flag('Retry it even if its `workDone` is `all` or `unknown`.'),
      fromStep: text('Also do this step again, and all that began after it. Not for a scheduled job.'),
    },
  ),
  problems: [
    'unknown_job',
    'wrong_state',
    'order_passed',
    'parent_gone',
    'job_erased',
    'work_done',
    'unknown_step',
    'invalid_option',
  ],
  handle: (call) =>
    call.change(async ({ jobs, steps }) => {
      const { fromStep, ...options } = call.input;
      const retrying =
        fromStep === undefined
          ? jobs.changeOne('retry', call.id, options)
          : steps.retryOne(call.id, fromStep, options);
      const job = found(call.id, await retrying);
      if (job.isChanged) return pick(CHANGE.answer, job);
      const rule =
        fromStep === undefined
          ? 'Only a failed, cancelled or scheduled job can be retried.'
          : 'Only a failed or cancelled job can be retried from a step.';
      throw new Problem('wrong_state', `The state of job ${job.id} is "${job.state}". ${rule}`);
    }),
});

/** `POST /jobs/{id}/retry-undos`. */
export const retryUndos = defineOperation({
  ...CHANGE,
  name: 'retryUndos',
  path: '/jobs/{id}/retry-undos',
  summary: "Try a job's failed undos again",
  description:
    'Does none of its work. The job has `undoing` set, and then ends as it did before. Needs the right `retry`.',
  problems: ['unknown_job', 'wrong_state', 'job_erased'],
  handle: (call) =>
    call.change(async ({ steps }) => {
      const { id, undoing } = found(call.id, await steps.retryUndos(call.id));
      if (undoing) return { id, state: 'enqueued' as const, stopRequested: false, undoing };
      throw new Problem('wrong_state', `Job ${id} has not ended with a failed undo.`);
    }),
});

/** `POST /jobs/{id}/skip`. */
export const skipJob = defineOperation({
  ...CHANGE,
  name: 'skipJob',
  path: '/jobs/{id}/skip',
  summary: 'Let the jobs behind a failed job go on',
  description:
    'For a job whose `holdsLine` is true. It stays `failed`, and cannot be retried once the next has started. Needs the right `cancel`.',
  problems: ['unknown_job', 'wrong_state'],
  handle: (call) =>
    call.change(async ({ skip }) => {
      if (found(call.id, await skip(call.id)))
        return { id: call.id, state: 'failed' as const, stopRequested: false, undoing: null };
      throw new Problem('wrong_state', `Job ${call.id} holds up no other jobs.`);
    }),
});
