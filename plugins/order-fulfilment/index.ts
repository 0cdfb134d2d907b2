import { type IJob, type JobData, NonRetryableError } from 'storejobs';
import { formatMoney, totalOf } from '../demo-store/money.js';
import { demoOf } from '../demo-store/services.js';
import { PrintLabel } from './print-label.js';

export { PrintLabel };

const DAY_MS = 24 * 3_600_000;
/** An order of more pieces than this is looked at by a person. */
const MOST_PIECES_UNREVIEWED = 3;

/** An order's whole life. If it fails or is cancelled, the customer is refunded and the stock is put back. */
export class FulfilOrder implements IJob<{ orderId: string }, { tracking: string }> {
  readonly jobTypeId = '94d7b0e5-6f21-48ac-b3e9-0a5c8d2f7161';
  readonly name = 'Fulfil order';
  readonly description = 'Reserves the stock, charges the card, has a large order reviewed, and ships it.';
  readonly subscriptions = [{ topic: 'demo.order.paid' }];
  readonly lookupFields = ['orderId'];
  readonly merchantsMay = ['see', 'retry', 'cancel'] as const;
  readonly dataSchema = {
    type: 'object',
    required: ['orderId'],
    properties: { orderId: { type: 'string', pattern: '^\\d{1,18}$' } },
  };

  async execute({ tenantId, data: { orderId }, step, services }: JobData<{ orderId: string }>) {
    const { shop, warehouse, payments } = demoOf(services);

    // Reading is a step too: every replay must see the order as it was.
    const { items, currency } = await step.run('read order', async () => {
      const [order, settings] = [await shop.findOrder(tenantId, orderId), await shop.findSettings(tenantId)];
      if (!order || !settings) throw new NonRetryableError(`This store has no order ${orderId}.`);
      return { items: order.items, currency: settings.currency };
    });
    const cents = totalOf(items);
    const pieces = items.reduce((sum, { quantity }) => sum + quantity, 0);

    await step.run('reserve', ({ transaction }) => warehouse.reserve(tenantId, orderId, items, transaction), {
      transaction: shop.knex,
      undo: ({ holdId }) => warehouse.release(tenantId, holdId),
    });
    await step.run(
      'charge',
      ({ idempotencyKey }) => payments.charge(tenantId, { orderId, cents, idempotencyKey }),
      {
        retry: { maxAttempts: 5 },
        undo: ({ chargeId }) => payments.refund(tenantId, chargeId),
      },
    );

    if (pieces > MOST_PIECES_UNREVIEWED) {
      const question = `Ship order ${orderId}? It has ${pieces} pieces, for ${formatMoney(cents, currency)}.`;
      const review = await step.waitForApproval('review', { question, timeoutMs: 2 * DAY_MS });
      if (!review) throw new NonRetryableError(`Nobody reviewed order ${orderId} within two days.`);
      if (!review.approved) throw new NonRetryableError(`Order ${orderId} was rejected in review.`);
    }

    const { tracking } = await step.invoke('label', PrintLabel, { orderId });
    const sent = await step.waitForEvent(
      'parcel',
      { topic: 'demo.parcel.sent', match: { orderId } },
      { timeoutMs: 5 * DAY_MS },
    );
    if (!sent) throw new NonRetryableError(`The carrier did not collect order ${orderId} within five days.`);
    return { tracking };
  }
}
