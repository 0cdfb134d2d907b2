import type { Knex } from 'knex';
import type { TenantServices } from 'storejobs';
import type { Address } from './mailer.js';
import { totalOf } from './money.js';

/** One store, from `platform.forTenant` or from a job's own data. */
export type Store = Pick<TenantServices, 'tenantId' | 'events'>;

/** Where a store's own mail goes and comes from, and what its prices are in. */
export interface StoreSettings {
  readonly email: string;
  /** An ISO 4217 code, of a currency that has cents. */
  readonly currency: string;
}

/** Something for sale. Stock that is not given stays as it is. */
export interface Product {
  readonly sku: string;
  readonly name: string;
  readonly cents: number;
  readonly stock?: number | undefined;
}

/** Some of a product, at the price that it had when it was chosen. */
export interface Item extends Omit<Product, 'stock'> {
  readonly quantity: number;
}

/** What a customer has chosen and not paid for. */
export interface Cart {
  readonly customer: Address;
  readonly items: readonly Item[];
  readonly changedAt: Date;
  readonly reminded: boolean;
}

/** What a customer has paid for. */
export type Order = Pick<Cart, 'customer' | 'items'>;

/**
 * The host's side of the demo: products, carts and orders. It knows no plugin. Each change publishes its event in
 * its own transaction, so there is never one without the other.
 */
export class Shop {
  constructor(readonly knex: Knex) {}

  async saveSettings(tenantId: string, { email, currency }: StoreSettings): Promise<void> {
    await this.knex('demo_shop.settings')
      .insert({ tenant_id: tenantId, email, currency })
      .onConflict('tenant_id')
      .merge();
  }

  /** `undefined` for a store that has no shop. */
  async findSettings(tenantId: string): Promise<StoreSettings | undefined> {
    return this.rows('settings', tenantId).first('email', 'currency');
  }

  /** Adds or changes products by SKU. Of two with one SKU, the later applies. */
  async saveProducts(
    tenantId: string,
    products: readonly Product[],
    { transaction = this.knex, importId = null }: { transaction?: Knex; importId?: string | null } = {},
  ): Promise<void> {
    const latest = [...new Map(products.map((product) => [product.sku, product])).values()];
    await transaction.raw(
      `INSERT INTO demo_shop.products AS old (tenant_id, import_id, sku, name, cents, stock)
       SELECT ?, ?, * FROM json_to_recordset(?) AS product(sku text, name text, cents bigint, stock int)
       ON CONFLICT (tenant_id, sku) DO UPDATE
       SET name = excluded.name, cents = excluded.cents, stock = coalesce(excluded.stock, old.stock),
           import_id = excluded.import_id, revision = old.revision + 1`,
      [tenantId, importId, JSON.stringify(latest)],
    );
  }

  /** Starts the cart if need be, and publishes `demo.cart.changed`. */
  async addToCart(
    { tenantId, events }: Store,
    {
      cartId,
      customer,
      sku,
      quantity = 1,
    }: { cartId: string; customer: Address; sku: string; quantity?: number },
  ): Promise<void> {
    await this.knex.transaction(async (transaction) => {
      const product = await this.rows('products', tenantId, transaction)
        .where({ sku })
        .first('name', 'cents');
      if (!product) throw new Error(`The store has no product ${JSON.stringify(sku)}.`);
      const item: Item = { sku, name: product.name, cents: Number(product.cents), quantity };
      await transaction.raw(
        `INSERT INTO demo_shop.carts AS old (tenant_id, id, customer, items, changed_at) VALUES (?, ?, ?, ?, now())
         ON CONFLICT (tenant_id, id) DO UPDATE SET items = old.items || excluded.items, changed_at = now()`,
        [tenantId, cartId, JSON.stringify(customer), JSON.stringify([item])],
      );
      await events.publish('demo.cart.changed', { cartId }, { transaction });
    });
  }

  /** `undefined` once it has been paid for. */
  async findCart(tenantId: string, id: string): Promise<Cart | undefined> {
    // As JSON, a time has one format. The driver cannot read some of those that a server may be set to.
    const cart: (Omit<Cart, 'changedAt'> & { changedAt: string }) | undefined = await this.rows(
      'carts',
      tenantId,
    )
      .where({ id })
      .first('customer', 'items', 'reminded', { changedAt: this.knex.raw('to_json(changed_at)') });
    return cart && { ...cart, changedAt: new Date(cart.changedAt) };
  }

  async markReminded(tenantId: string, cartId: string): Promise<void> {
    await this.rows('carts', tenantId).where({ id: cartId }).update({ reminded: true });
  }

  /** Turns a cart into an order, publishes `demo.order.paid`, and resolves to the order's id. */
  async pay({ tenantId, events }: Store, cartId: string, within: Knex = this.knex): Promise<string> {
    return within.transaction(async (transaction) => {
      const [cart]: Order[] = await this.rows('carts', tenantId, transaction)
        .where({ id: cartId })
        .delete(['customer', 'items']);
      if (!cart) throw new Error(`The store has no open cart ${JSON.stringify(cartId)}.`);
      const [order] = await transaction('demo_shop.orders').insert(
        {
          tenant_id: tenantId,
          customer: JSON.stringify(cart.customer),
          items: JSON.stringify(cart.items),
          cents: totalOf(cart.items),
          paid_at: transaction.raw('now()'),
        },
        ['id'],
      );
      const orderId = String(order.id);
      await events.publish('demo.order.paid', { orderId, cartId }, { transaction });
      return orderId;
    });
  }

  async findOrder(tenantId: string, id: string): Promise<Order | undefined> {
    return this.rows('orders', tenantId).where({ id }).first('customer', 'items');
  }

  /** A query on one of the tables that sees one store's rows only. */
  rows(
    table: 'settings' | 'products' | 'carts' | 'orders',
    tenantId: string,
    on = this.knex,
  ): Knex.QueryBuilder {
    return on(`demo_shop.${table}`).where({ tenant_id: tenantId });
  }
}
