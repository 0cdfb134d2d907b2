import type { Job } from '../../../platform/contract/job.js';
import type { JobAction } from '../../../platform/queue/bulk-changes.js';
import type { ChangeScope } from '../changes.js';
import { input, output, text } from '../json-schema.js';
import type { Operation } from '../operation.js';
import { Problem } from '../problem.js';
import { found, STATE } from './get-job.js';

const CHANGE = {
  method: 'POST',
  body: input({}),
  status: 200,
  answer: output({ id: text(), state: STATE }, 'ChangedJob'),
} as const;

async function jobOf({ jobs }: ChangeScope, id: string): Promise<Job> {
  return found(id, await jobs.get(id));
}

function record(scope: ChangeScope, action: JobAction, { id, name, state }: Job): Promise<void> {
  return scope.record({
    action: `job.${action}`,
    subject: `${name} #${id}`,
    before: { state },
    after: { jobs: 1 },
  });
}

/** `POST /jobs/{id}/cancel`. */
export const cancelJob: Operation = {
  ...CHANGE,
  name: 'cancelJob',
  path: '/jobs/{id}/cancel',
  summary: 'Cancel a job',
  description:
    'A running job is told to stop, and stays `processing` until it does. A cancelled job stays as it is.',
  problems: ['unknown_job', 'wrong_state'],
  handle: (call) =>
    call.changes.make(call, async (scope) => {
      const before = await jobOf(scope, call.id);
      const isChanged = await scope.jobs.cancel(before.id);
      const { id, state } = await jobOf(scope, before.id);
      if (isChanged) await record(scope, 'cancel', before);
      if (isChanged || state === 'cancelled') return { id, state };
      throw new Problem('wrong_state', `Job ${id} has already ${state}, so it cannot be cancelled.`);
    }),
};

/** `POST /jobs/{id}/retry`. */
export const retryJob: Operation = {
  ...CHANGE,
  name: 'retryJob',
  path: '/jobs/{id}/retry',
  summary: 'Retry a job',
  description:
    'Enqueues a failed or cancelled job with a fresh allowance of attempts, or a scheduled job now.',
  problems: ['unknown_job', 'wrong_state', 'order_passed'],
  handle: (call) =>
    call.changes.make(call, async (scope) => {
      const before = await jobOf(scope, call.id);
      const isChanged = await scope.jobs.retry(before.id);
      const { id, state } = await jobOf(scope, before.id);
      if (!isChanged) {
        const rule = 'Only a failed, cancelled or scheduled job can be retried.';
        throw new Problem('wrong_state', `The state of job ${id} is "${state}". ${rule}`);
      }
      await record(scope, before.state === 'scheduled' ? 'run' : 'retry', before);
      return { id, state };
    }),
};
