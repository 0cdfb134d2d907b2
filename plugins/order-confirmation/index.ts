import { type IJob, type JobData, NonRetryableError } from 'storejobs';
import { letterheadOf } from '../demo-store/letterhead.js';
import { listItems } from '../demo-store/money.js';
import { demoOf } from '../demo-store/services.js';

/** The event is published in the order's transaction, so every paid order gets this job, and no other does. */
export class SendOrderConfirmation implements IJob<{ orderId: string }> {
  readonly jobTypeId = '3f0c7a86-52d1-4e9b-b7a4-90c1d6e2f548';
  readonly name = 'Send order confirmation';
  readonly description = 'Mails the customer when an order has been paid.';
  readonly subscriptions = [{ topic: 'demo.order.paid' }];
  readonly lookupFields = ['orderId'];
  readonly dataSchema = {
    type: 'object',
    required: ['orderId'],
    properties: { orderId: { type: 'string', pattern: '^\\d{1,18}$' } },
  };

  async execute(job: JobData<{ orderId: string }>): Promise<void> {
    const { tenantId, data, services, log } = job;
    const { shop, mailer } = demoOf(services);
    const order = await shop.findOrder(tenantId, data.orderId);
    if (!order) throw new NonRetryableError(`This store has no order ${data.orderId}.`);

    const { from, currency } = await letterheadOf(job);
    await mailer.send({
      id: `${tenantId}-order-${data.orderId}`,
      from,
      to: order.customer,
      subject: `Your order ${data.orderId} from ${from.name}`,
      text: `Hello ${order.customer.name},\n\nThank you for your order.\n\n${listItems(order.items, currency)}\n`,
    });
    log(`Confirmed order ${data.orderId} to ${order.customer.address}.`);
  }
}
