import type { IJob, JobData } from 'storejobs';

/** A job of its own, so that it has its own limit: a store has one printer. */
export class PrintLabel implements IJob<{ orderId: string }, { tracking: string }> {
  readonly jobTypeId = 'e7a4c2f9-30b8-4d61-9c57-1f8b6d03a4e2';
  readonly name = 'Print label';
  readonly description = 'Gives a parcel its tracking number, and calls the carrier.';
  readonly dataSchema = { type: 'object', required: ['orderId'] };
  readonly lookupFields = ['orderId'];
  readonly limits = { concurrency: 1 };

  async execute({ jobId, data: { orderId }, events }: JobData<{ orderId: string }>) {
    const tracking = `DEMO-${orderId}-${jobId}`;
    await events.publish('demo.label.printed', { orderId, tracking }, { idempotencyKey: tracking });
    return { tracking };
  }
}
