import type { Knex } from 'knex';
import type pg from 'pg';
import { StoreJobsError } from '../contract/errors.js';

/** A PostgreSQL URL, or the host's own Knex instance. */
export type DatabaseSource = string | Knex;

type KnexConnection = pg.ClientConfig | (() => pg.ClientConfig | Promise<pg.ClientConfig>);

interface KnexClient {
  dialect?: string;
  config: { connection?: KnexConnection; connectionPool?: { options?: pg.ClientConfig } };
}

/** Whether a value is a URL that pg can connect to. */
export function isDatabaseUrl(value: unknown): value is string {
  return typeof value === 'string' && /^(postgres(ql)?|socket):/i.test(value.trim());
}

/**
 * How to open connections to the same database. The platform borrows a host's settings but never its
 * pool, so that neither can starve the other.
 */
export async function connectionSettings(source: DatabaseSource): Promise<pg.ClientConfig> {
  if (isDatabaseUrl(source)) return { connectionString: source.trim() };
  const client = (source as { client?: KnexClient } | undefined)?.client;
  const connection = client?.config.connection ?? client?.config.connectionPool?.options;
  if (client?.dialect !== 'postgresql' || connection === undefined) {
    throw new StoreJobsError(
      'invalid_config',
      '"database" must be a URL that starts with postgres://, or a Knex instance that uses the pg client.',
    );
  }
  // Knex and pg hide the password from a spread, so it is copied by name.
  if (typeof connection !== 'function') return { ...connection, password: connection.password };
  // A host gives a function when its password is a token that expires, so ask again for each connection.
  return { ...(await connection()), password: async () => (await connection()).password as string };
}
