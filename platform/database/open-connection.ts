import pg from 'pg';
import { messageOf } from '../contract/errors.js';
import { type ConnectionSettings, type CurrentConfig, currentConfig } from './connection-settings.js';
import { clientConfig, CONNECT_TIMEOUT_MS, sever } from './connection.js';

/** An open connection, and what it was opened with. */
export interface Connection extends CurrentConfig {
  readonly client: pg.Client;
  /** The role that the host's `afterCreate` has set, if any. */
  readonly role: string | undefined;
}

interface OpenOptions {
  /** Gives up on opening. It does nothing to a connection that is open. */
  readonly signal: AbortSignal;
  readonly queryTimeoutMs?: number;
  readonly onError: (client: pg.Client) => void;
}

/** Waits for the host's own code, which may never finish. */
function fromHost<Result>(name: string, work: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    function fail(cause: unknown) {
      clearTimeout(timer);
      reject(new Error(`Knex's ${name} failed: ${messageOf(cause)}`, { cause }));
    }
    const timer = setTimeout(fail, CONNECT_TIMEOUT_MS, `no answer in ${CONNECT_TIMEOUT_MS} ms`);
    signal.addEventListener('abort', () => fail(signal.reason));
    void work()
      .then(resolve, fail)
      .finally(() => clearTimeout(timer));
  });
}

/** Runs the host's hook, and gives the role that it leaves the connection in, unless that is the login's own. */
async function prepare(client: pg.Client, afterCreate: (client: pg.Client) => unknown) {
  await afterCreate(client);
  const { rows } = await client.query<{ role: string }>('SELECT current_user AS role');
  return rows[0]!.role === client.user ? undefined : rows[0]!.role;
}

/** Opens a connection as the host's Knex would. Give each call a signal of its own. */
export async function openConnection(
  settings: ConnectionSettings,
  { signal, queryTimeoutMs, onError }: OpenOptions,
): Promise<Connection> {
  const { askHost, afterCreate } = settings;
  const asking = () => currentConfig(settings);
  const current = await (askHost ? fromHost('connection function', asking, signal) : asking());
  signal.throwIfAborted();

  const timeout = queryTimeoutMs === undefined ? {} : { query_timeout: queryTimeoutMs };
  const client = new pg.Client({ ...clientConfig(current.config), ...timeout });
  client.on('error', () => onError(client));
  // After `end()`, pg would never settle a `connect()` that is under way, so the socket is cut.
  const cut = () => sever(client);
  signal.addEventListener('abort', cut);
  try {
    await client.connect();
    const role = afterCreate && (await fromHost('afterCreate', () => prepare(client, afterCreate), signal));
    signal.throwIfAborted();
    return { ...current, client, role };
  } catch (error) {
    cut();
    throw error;
  } finally {
    signal.removeEventListener('abort', cut);
  }
}
