import type { IJob, JobData } from 'storejobs';

const COLLECTS_AFTER_MS = 10_000;

type Label = { orderId: string; tracking: string };

/** Stands for the carrier's webhook, which would publish `demo.parcel.sent`. */
export class Carrier implements IJob<Label> {
  readonly jobTypeId = '6b1e83d4-97c2-4f05-a8d3-5e40c7f192ab';
  readonly name = 'Demo carrier';
  readonly description = 'Collects a parcel ten seconds after its label has been printed.';
  readonly subscriptions = [{ topic: 'demo.label.printed' }];

  async execute({ data, step, events }: JobData<Label>): Promise<void> {
    await step.sleep('drive', COLLECTS_AFTER_MS);
    await step.run('collect', ({ idempotencyKey }) =>
      events.publish('demo.parcel.sent', data, { idempotencyKey }),
    );
  }
}
