import type { Knex } from 'knex';

/** What to take from the card that the customer gave at the checkout. */
export interface Charge {
  readonly orderId: string;
  readonly cents: number;
  readonly idempotencyKey: string;
}

/** Stands for a payment provider. Like a real one it is outside the job's transactions, and goes by idempotency keys. */
export class Payments {
  constructor(private readonly knex: Knex) {}

  /** A key that it has seen before gives the same charge again. */
  async charge(tenantId: string, { orderId, cents, idempotencyKey }: Charge) {
    const [charge] = await this.knex('demo_shop.charges')
      .insert({ tenant_id: tenantId, order_id: orderId, cents, idempotency_key: idempotencyKey })
      .onConflict(['tenant_id', 'idempotency_key'])
      .merge(['idempotency_key'])
      .returning('id');
    return { chargeId: String(charge.id), cents };
  }

  /** A second call does nothing more. */
  async refund(tenantId: string, chargeId: string): Promise<void> {
    await this.knex('demo_shop.charges')
      .where({ tenant_id: tenantId, id: chargeId })
      .update({ refunded: true });
  }
}
