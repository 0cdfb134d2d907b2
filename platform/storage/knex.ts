import knex, { type Knex } from 'knex';
import type pg from 'pg';

/** A Knex instance on the platform's database. It holds no connection until it is used. */
export function openKnex(settings: pg.ClientConfig): Knex {
  return knex({
    client: 'pg',
    // Knex clones a plain object and hides its password. What a function returns, it leaves alone.
    connection: () => ({ ...settings }) as Knex.PgConnectionConfig,
    pool: { min: 0, idleTimeoutMillis: 2000 },
  });
}
