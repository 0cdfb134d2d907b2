import type { Knex } from 'knex';
import { NonRetryableError } from 'storejobs';
import type { Item } from './shop.js';

/** Holds stock for orders. A product whose stock is not counted never runs out. */
export class Warehouse {
  constructor(private readonly knex: Knex) {}

  /** Takes the items out of stock. Done twice, it would take them twice, so it needs the step's transaction. */
  async reserve(tenantId: string, orderId: string, items: readonly Item[], transaction: Knex.Transaction) {
    // Orders that lock their products in one order cannot deadlock.
    for (const { sku, name, quantity } of items.toSorted((a, b) => a.sku.localeCompare(b.sku))) {
      const [product]: { stock: number | null }[] = await transaction('demo_shop.products')
        .where({ tenant_id: tenantId, sku })
        .update({ stock: transaction.raw('stock - ?', [quantity]) }, ['stock']);
      if (!product || (product.stock ?? 0) < 0)
        throw new NonRetryableError(`There is too little of "${name}" in stock. Restock it, and retry.`);
    }
    const [hold] = await transaction('demo_shop.holds').insert(
      { tenant_id: tenantId, order_id: orderId, items: JSON.stringify(items) },
      ['id'],
    );
    return { holdId: String(hold.id) };
  }

  /** Puts the items back. A second call finds no hold, and does nothing. */
  async release(tenantId: string, holdId: string): Promise<void> {
    await this.knex.raw(
      `WITH hold AS (DELETE FROM demo_shop.holds WHERE tenant_id = :tenantId AND id = :holdId RETURNING items)
       UPDATE demo_shop.products product SET stock = stock + held.quantity
       FROM (
         SELECT sku, sum(quantity) AS quantity FROM hold, jsonb_to_recordset(items) AS item(sku text, quantity int)
         GROUP BY sku
       ) held
       WHERE product.tenant_id = :tenantId AND product.sku = held.sku`,
      { tenantId, holdId },
    );
  }
}
