import { randomInt, randomUUID } from 'node:crypto';
import type { IJob, JobData } from 'storejobs';
import { CUSTOMERS } from './demo-data.js';
import { demoOf } from './services.js';
import type { Shop, Store } from './shop.js';

const DAYS_KEPT = 8;
const PIECES_IN_A_LARGE_ORDER = 5;

/** A customer puts something in a cart, and pays or leaves. */
export async function visit(
  shop: Shop,
  store: Store,
  { pays, isLarge = false }: { pays: boolean; isLarge?: boolean },
): Promise<string> {
  const quantity = isLarge ? PIECES_IN_A_LARGE_ORDER : randomInt(1, 4);
  const skus: string[] = await shop
    .rows('products', store.tenantId)
    .whereRaw('(stock IS NULL OR stock >= ?)', [quantity])
    .orderBy('sku')
    .limit(20)
    .pluck('sku');
  if (skus.length === 0) return 'The store has nothing to sell.';
  const customer = CUSTOMERS[randomInt(CUSTOMERS.length)]!;
  const cartId = randomUUID();
  await shop.addToCart(store, {
    cartId,
    customer,
    sku: skus[randomInt(skus.length)]!,
    quantity,
  });
  return pays
    ? `${customer.name} paid for order ${await shop.pay(store, cartId)}.`
    : `${customer.name} left a cart.`;
}

/** One visit to a demo store. It also forgets old trade, so a demo that is left running stops growing. */
export class LiveTrade implements IJob {
  readonly jobTypeId = '2c7e94b1-d8a0-4365-b1f9-7f05a6c3e82d';
  readonly name = 'Demo customer';
  readonly description =
    'Fills a cart, and three times in four pays for it. Pause its schedule to close the shop.';
  readonly retry = { maxAttempts: 1 };
  readonly merchantsMay = ['see', 'retry', 'cancel', 'run', 'disable'];

  async execute(job: JobData): Promise<string> {
    const { shop } = demoOf(job.services);
    const longAgo = shop.knex.raw("now() - ? * interval '1 day'", [DAYS_KEPT]);
    await shop.rows('orders', job.tenantId).where('paid_at', '<', longAgo).delete();
    await shop.rows('carts', job.tenantId).where('changed_at', '<', longAgo).delete();
    return visit(shop, job, { pays: randomInt(4) > 0, isLarge: randomInt(10) === 0 });
  }
}
