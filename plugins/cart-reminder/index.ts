import type { IJob, JobData } from 'storejobs';
import { letterheadOf } from '../demo-store/letterhead.js';
import { listItems } from '../demo-store/money.js';
import { demoOf } from '../demo-store/services.js';

const WAIT_MS = 60 * 60_000;

interface ReminderData {
  cartId: string;
  /** When the cart was last changed, as far as this reminder knows. */
  changedAt: string;
}

/** Mails a customer who has left a cart, once for each cart. */
export class SendCartReminder implements IJob<ReminderData, string> {
  readonly jobTypeId = 'c41b9e07-6a3d-4f52-8e1c-2d7f5a90b6e3';
  readonly name = 'Send cart reminder';
  readonly description = 'Reminds a customer of a cart that has been left for an hour.';
  readonly dataSchema = { type: 'object', required: ['cartId', 'changedAt'] };
  readonly lookupFields = ['cartId'];
  /** A store may choose not to remind, but may not make reminders of its own. */
  readonly merchantsMay = ['see', 'retry', 'cancel', 'disable'];

  async execute(job: JobData<ReminderData>): Promise<string> {
    const { tenantId, data, services } = job;
    const { shop, mailer } = demoOf(services);
    // The watcher may be a moment behind the customer.
    const cart = await shop.findCart(tenantId, data.cartId);
    if (!cart) return 'Not sent: the cart has been paid for.';
    if (cart.changedAt.toISOString() !== data.changedAt) return 'Not sent: the customer has come back.';
    if (cart.reminded) return 'Not sent: the customer has had a reminder.';

    const { from, currency } = await letterheadOf(job);
    await mailer.send({
      id: `${tenantId}-cart-${data.cartId}`,
      from,
      to: cart.customer,
      subject: `You left something at ${from.name}`,
      text: `Hello ${cart.customer.name},\n\nYour cart is waiting for you.\n\n${listItems(cart.items, currency)}\n`,
    });
    await shop.markReminded(tenantId, data.cartId);
    return 'Sent.';
  }
}

/** Keeps one reminder waiting for each open cart. It goes by the cart as it is now, so events may come in any order. */
export class WatchCart implements IJob<{ cartId: string }> {
  readonly jobTypeId = '8d52f6b3-1c09-47ae-a365-e4b70c19d2f8';
  readonly name = 'Watch cart';
  readonly description = "Puts off a cart's reminder when the cart changes, and cancels it on payment.";
  readonly subscriptions = [{ topic: 'demo.cart.changed' }, { topic: 'demo.order.paid' }];
  readonly dataSchema = { type: 'object', required: ['cartId'] };
  readonly lookupFields = ['cartId', 'orderId'];
  /** With two at once, the one that read the older cart could write last. */
  readonly limits = { concurrency: 1 };
  /** It runs for every change to a cart, and would bury the jobs that a store cares about. */
  readonly merchantsMay = [];

  async execute({ tenantId, data: { cartId }, services, jobs }: JobData<{ cartId: string }>): Promise<void> {
    const cart = await demoOf(services).shop.findCart(tenantId, cartId);
    if (!cart || cart.reminded) {
      await jobs.cancelByKey(SendCartReminder, cartId);
      return;
    }
    await jobs.schedule(
      SendCartReminder,
      { cartId, changedAt: cart.changedAt.toISOString() },
      { runAt: new Date(cart.changedAt.getTime() + WAIT_MS), key: cartId, onDuplicate: 'replace' },
    );
  }
}
