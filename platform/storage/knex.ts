import knex, { type Knex } from 'knex';
import type pg from 'pg';
import type { Logger } from '../contract/logger.js';
import { KEEP_ALIVE } from './database.js';

/** A Knex instance on the platform's database. It holds no connection until it is used. */
export function openKnex(settings: pg.ClientConfig, logger: Logger): Knex {
  return knex({
    client: 'pg',
    // Knex clones a plain object and hides its password. What a function returns, it leaves alone.
    connection: () => ({ ...settings, ...KEEP_ALIVE }) as Knex.PgConnectionConfig,
    log: { warn: (message: unknown) => logger.warn({}, String(message)) },
    pool: { min: 0, idleTimeoutMillis: 2000 },
  });
}
