import type { Knex } from 'knex';

/** Every row belongs to one store. Amounts are in cents. */
const TABLES = `
  CREATE SCHEMA demo_shop;

  CREATE TABLE demo_shop.settings (
    tenant_id text PRIMARY KEY,
    email     text NOT NULL,
    currency  text NOT NULL
  );

  CREATE TABLE demo_shop.products (
    tenant_id text NOT NULL,
    sku       text COLLATE "C" NOT NULL,
    name      text NOT NULL,
    cents     bigint NOT NULL,
    stock     int,
    revision  int NOT NULL DEFAULT 1,
    import_id text,
    PRIMARY KEY (tenant_id, sku)
  );

  CREATE TABLE demo_shop.carts (
    tenant_id  text NOT NULL,
    id         text NOT NULL,
    customer   jsonb NOT NULL,
    items      jsonb NOT NULL,
    changed_at timestamptz(3) NOT NULL,
    reminded   boolean NOT NULL DEFAULT false,
    PRIMARY KEY (tenant_id, id)
  );

  CREATE TABLE demo_shop.orders (
    tenant_id text NOT NULL,
    id        bigint GENERATED ALWAYS AS IDENTITY (START 1001),
    customer  jsonb NOT NULL,
    items     jsonb NOT NULL,
    cents     bigint NOT NULL,
    paid_at   timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, id)
  );
  CREATE INDEX orders_by_time ON demo_shop.orders (tenant_id, paid_at);`;

/** A database that an earlier release has made lacks these. Their rows go with their order. */
const FULFILMENT_TABLES = `
  CREATE TABLE IF NOT EXISTS demo_shop.holds (
    tenant_id text NOT NULL,
    id        bigint GENERATED ALWAYS AS IDENTITY,
    order_id  bigint NOT NULL,
    items     jsonb NOT NULL,
    PRIMARY KEY (tenant_id, order_id, id),
    UNIQUE (tenant_id, id),
    FOREIGN KEY (tenant_id, order_id) REFERENCES demo_shop.orders ON DELETE CASCADE
  );

  CREATE TABLE IF NOT EXISTS demo_shop.charges (
    tenant_id       text NOT NULL,
    id              bigint GENERATED ALWAYS AS IDENTITY,
    order_id        bigint NOT NULL,
    idempotency_key text NOT NULL,
    cents           bigint NOT NULL,
    refunded        boolean NOT NULL DEFAULT false,
    PRIMARY KEY (tenant_id, order_id, id),
    UNIQUE (tenant_id, id),
    UNIQUE (tenant_id, idempotency_key),
    FOREIGN KEY (tenant_id, order_id) REFERENCES demo_shop.orders ON DELETE CASCADE
  );`;

/** Whether this database has the demo store's tables. */
export async function hasTables(knex: Knex): Promise<boolean> {
  return knex.schema.withSchema('demo_shop').hasTable('carts');
}

/** Creates the tables unless they exist. Processes that start together take turns. */
export async function createTables(knex: Knex): Promise<void> {
  await knex.transaction(async (transaction) => {
    await transaction.raw("SELECT pg_advisory_xact_lock(hashtext('demo_shop'))");
    if (!(await hasTables(transaction))) await transaction.raw(TABLES);
    await transaction.raw(FULFILMENT_TABLES);
  });
}
