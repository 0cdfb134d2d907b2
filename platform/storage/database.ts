import pg from 'pg';
import { StoreJobsError } from '../contract/errors.js';
import { endsWithin } from '../support/time.js';
import { explain, isConnectionFault } from './database-errors.js';
import type { Hint } from './hints.js';
import { type AtomicSession, callStatement, parseAnswer, type Session } from './session.js';

const CONNECT_TIMEOUT_MS = 10_000;
/** No statement of ours takes this long, so by then the connection has gone silent. */
const STATEMENT_TIMEOUT_MS = 30_000;

/** A host may have changed pg's process-wide parsers, so the types that we rely on are pinned. */
function getTypeParser(oid: number): unknown {
  if (oid === pg.types.builtins.INT8) return String;
  if (oid === pg.types.builtins.TIMESTAMPTZ) return (text: string) => new Date(text);
  if (oid === pg.types.builtins.JSON || oid === pg.types.builtins.JSONB) return JSON.parse;
  return pg.types.getTypeParser(oid);
}

/** The settings of every connection that the platform opens. */
export function clientConfig(settings: pg.ClientConfig): pg.ClientConfig {
  return {
    application_name: 'storejobs',
    ...settings,
    keepAlive: true,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: STATEMENT_TIMEOUT_MS,
    types: { getTypeParser } as pg.CustomTypesConfig,
  };
}

/** Closes a connection without waiting for a server that may never answer. */
export function sever(client: pg.Client): void {
  client.connection.stream.destroy();
}

/** Something that runs plain SQL. Bigints come back as text. */
export interface Queryable {
  query<Row>(sql: string, values?: unknown[]): Promise<Row[]>;
}

function call<Result>(on: Queryable, routine: string, args: unknown[]): Promise<Result> {
  const placeholders = args.map((_, index) => `$${index + 1}`);
  return on.query<{ answer: string }>(callStatement(routine, placeholders), args).then(parseAnswer<Result>);
}

/** A pool of the platform's own. Idle connections do not keep the process alive. */
export class Database implements AtomicSession, Queryable {
  private readonly pool: pg.Pool;
  private readonly clients = new Set<pg.Client>();
  private closed = false;

  constructor(
    readonly settings: pg.ClientConfig,
    maxConnections: number,
    readonly announce: (hints: readonly Hint[]) => void,
  ) {
    const clients = this.clients;
    class TrackedClient extends pg.Client {
      constructor(config?: pg.ClientConfig) {
        super(config);
        clients.add(this);
        this.once('end', () => clients.delete(this));
        // A broken connection also fails the statement that is using it, which is where we report it.
        this.on('error', () => {});
      }
    }
    this.pool = new pg.Pool({
      ...clientConfig(settings),
      Client: TrackedClient,
      max: maxConnections,
      idleTimeoutMillis: 60_000,
      allowExitOnIdle: true,
    });
    this.pool.on('error', () => {});
  }

  query<Row>(sql: string, values?: unknown[]): Promise<Row[]> {
    return this.withConnection((connection) => connection.query<Row>(sql, values));
  }

  call<Result>(routine: string, ...args: unknown[]): Promise<Result> {
    return call(this, routine, args);
  }

  async atomically<Result>(work: (session: Session & Queryable) => Promise<Result>): Promise<Result> {
    const hints: (readonly Hint[])[] = [];
    const result = await this.withConnection(async (connection) => {
      // The limit frees our locks if this process freezes in the middle.
      await connection.query("BEGIN; SET LOCAL idle_in_transaction_session_timeout = '30s'");
      try {
        const value = await work({
          ...connection,
          call: (routine, ...args) => call(connection, routine, args),
          announce: (more) => hints.push(more),
        });
        await connection.query('COMMIT');
        return value;
      } catch (error) {
        await connection.query('ROLLBACK');
        throw error;
      }
    });
    this.announce(hints.flat());
    return result;
  }

  /** What an open connection really uses, once defaults and password functions have been applied. */
  resolvedSettings(): pg.ClientConfig | undefined {
    const client = [...this.clients].at(-1);
    if (client === undefined) return undefined;
    const { host, port, user, password, database, ssl } = client;
    return { host, port, user, password, database, ssl };
  }

  /** Lets statements in flight finish for up to `timeoutMs`, then cuts their connections. */
  async close(timeoutMs: number): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    await endsWithin(this.pool.end(), timeoutMs);
    for (const client of this.clients) sever(client);
  }

  private async withConnection<Result>(use: (connection: Queryable) => Promise<Result>): Promise<Result> {
    if (this.closed) {
      throw new StoreJobsError('platform_stopped', 'The platform has stopped. Create a new one to go on.');
    }
    const client = await this.pool.connect().catch((error: unknown) => Promise.reject(explain(error)));
    let fault: unknown;
    try {
      return await use({
        async query<Row>(sql: string, values?: unknown[]) {
          if (fault) throw fault;
          try {
            return (await client.query(sql, values)).rows as Row[];
          } catch (error) {
            if (!isConnectionFault(error)) throw error;
            fault = explain(error);
            throw fault;
          }
        },
      });
    } finally {
      client.release(fault !== undefined);
    }
  }
}
