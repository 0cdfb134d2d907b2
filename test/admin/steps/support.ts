import { NonRetryableError } from '../../../platform/index.js';
import { defineJob } from '../../support/platform.js';

export const HOUR = 3_600_000;
export const ONCE = { retry: { maxAttempts: 1 } };

export const refuse = (message) => () => Promise.reject(new Error(message));

/** A job that charges, asks, and fails unless it is approved. `calls` has what it has done. */
export function defineOrder({ refund = (): unknown => undefined, retry = ONCE.retry, ...more } = {}) {
  const calls = [];
  const job = defineJob(
    async ({ step, data }) => {
      await step.run('mail', () => calls.push('mail'));
      await step.run('charge', () => (calls.push('charge'), { receipt: `paid with ${data.card}` }), {
        undo: refund,
        retry,
      });
      const review = await step.waitForApproval('review', { question: `Ship <b>${data.orderId}</b>?` });
      if (!review.approved) throw new NonRetryableError('Rejected');
      return review;
    },
    { name: 'Fulfil', secretFields: ['card'], ...more },
  );
  return { job, calls };
}
