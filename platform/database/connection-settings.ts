import { promisify } from 'node:util';
import type { Knex } from 'knex';
import type pg from 'pg';
import { StoreJobsError } from '../contract/errors.js';

/** A PostgreSQL URL, or the host's own Knex instance. */
export type DatabaseSource = string | Knex;

/** What pg connects with for now. */
export interface CurrentConfig {
  readonly config: pg.ClientConfig;
  /** Whether the host has since said that it is out of date. */
  readonly hasExpired: () => boolean;
}

/** How to open connections: pg's settings, and the two hooks that Knex lets a host add. */
export interface ConnectionSettings extends pg.ClientConfig {
  /** Calls the host's `connection` function. The settings beside it win over its answer. */
  readonly askHost?: (() => Promise<CurrentConfig>) | undefined;
  /** Prepares each new connection before it is used. */
  readonly afterCreate?: ((client: pg.ClientBase) => unknown) | undefined;
}

type Answer = string | (pg.ClientConfig & { expirationChecker?: () => boolean });

interface KnexClient {
  dialect?: string;
  config: {
    connection?: pg.ClientConfig | (() => Answer | Promise<Answer>);
    pool?: { afterCreate?: (client: pg.ClientBase, done: (error?: Error) => void) => void };
    connectionPool?: { options?: pg.ClientConfig & { onConnect?: (client: pg.ClientBase) => unknown } };
  };
}

const never = () => false;

/** Whether a value is a URL that pg can connect to. */
export function isDatabaseUrl(value: unknown): value is string {
  return typeof value === 'string' && /^(postgres(ql)?|socket):/i.test(value.trim());
}

/** Knex and pg hide the password from a spread, so it is copied by name. */
function copyOf(config: pg.ClientConfig): pg.ClientConfig {
  return { ...config, password: config.password };
}

/** An answer with an `expirationChecker` is kept until that says otherwise, as Knex does. Any other is used once. */
function asker(connection: () => Answer | Promise<Answer>): () => Promise<CurrentConfig> {
  let kept: CurrentConfig | undefined;
  return async () => {
    if (kept && !kept.hasExpired()) return kept;
    const answer = await connection();
    if (typeof answer === 'string') return { config: { connectionString: answer }, hasExpired: never };
    const { expirationChecker } = answer;
    // A checker that is true from the start only asks for a new answer each time.
    if (!expirationChecker || expirationChecker()) return { config: copyOf(answer), hasExpired: never };
    const hasExpired = () => {
      try {
        return expirationChecker();
      } catch {
        return true;
      }
    };
    return (kept = { config: copyOf(answer), hasExpired });
  };
}

/**
 * How to open connections to the same database. The platform borrows a host's settings but never its
 * pool, so that neither can starve the other.
 */
export function connectionSettings(source: DatabaseSource): ConnectionSettings {
  if (isDatabaseUrl(source)) return { connectionString: source.trim() };
  const client = (source as { client?: KnexClient } | undefined)?.client;
  const connection = client?.config.connection ?? client?.config.connectionPool?.options;
  if (client?.dialect !== 'postgresql' || connection === undefined) {
    throw new StoreJobsError(
      'invalid_config',
      '"database" must be a URL that starts with postgres://, or a Knex instance that uses the pg client.',
    );
  }
  const { pool, connectionPool } = client.config;
  const afterCreate = pool?.afterCreate ? promisify(pool.afterCreate) : connectionPool?.options?.onConnect;
  if (typeof connection === 'function') return { askHost: asker(connection), afterCreate };
  return { ...copyOf(connection), afterCreate };
}

/** What the next connection is to be opened with. */
export async function currentConfig(settings: ConnectionSettings): Promise<CurrentConfig> {
  const { askHost, afterCreate: _afterCreate, ...fixed } = settings;
  if (askHost === undefined) return { config: fixed, hasExpired: never };
  const { config, hasExpired } = await askHost();
  return { config: { ...config, ...fixed }, hasExpired };
}
