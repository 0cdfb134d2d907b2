import { createRequire } from 'node:module';
import { callbackify } from 'node:util';
import type { Knex, knex as createKnex } from 'knex';
import type pg from 'pg';
import type { Logger } from '../contract/logger.js';
import { type ConnectionSettings, currentConfig } from './connection-settings.js';
import { KEEP_ALIVE } from './connection.js';

/** A Knex instance on the platform's database. It holds no connection until it is used. */
export function openKnex(settings: ConnectionSettings, logger: Logger): Knex {
  // Knex is loaded on first use: it is large, and most job servers and clients never need it.
  const knex = createRequire(import.meta.url)('knex') as typeof createKnex;
  const { afterCreate } = settings;
  const prepare = afterCreate && callbackify(async (client: pg.Client) => await afterCreate(client));
  return knex({
    client: 'pg',
    // Knex clones a plain object and hides its password. What a function returns, it leaves alone.
    async connection() {
      const { config, hasExpired } = await currentConfig(settings);
      return { ...config, ...KEEP_ALIVE, expirationChecker: hasExpired } as Knex.PgConnectionConfig;
    },
    log: { warn: (message: unknown) => logger.warn({}, String(message)) },
    pool: { min: 0, idleTimeoutMillis: 2000, afterCreate: prepare },
  });
}
