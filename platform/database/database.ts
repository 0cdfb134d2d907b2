import pg from 'pg';
import { StoreJobsError } from '../contract/errors.js';
import { endsWithin } from '../support/time.js';
import { isConnectionFault, isSilence, withErrorCode } from './database-errors.js';
import type { AnswerRow, Routine } from './define-routine.js';
import { queryInFixedFormats, SET_LOCAL_FORMATS } from './fixed-formats.js';
import type { Hint } from './hint.js';
import type { AtomicSession, Queryable, Session } from './session.js';

const CONNECT_TIMEOUT_MS = 10_000;
/** No statement of the platform takes this long, so a connection that has not answered by then counts as dead. */
const STATEMENT_TIMEOUT_MS = 30_000;
/** Extra time after a timeout: a blocked process fires its timers before it reads the answers that have arrived. */
const LAST_CHANCE_MS = 100;
/** Starts TCP keep-alive probes after 10 s. The system's default is usually two hours. */
export const KEEP_ALIVE = { keepAlive: true, keepAliveInitialDelayMillis: 10_000 } as const;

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
    ...KEEP_ALIVE,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    types: { getTypeParser } as pg.CustomTypesConfig,
  };
}

/** Closes a connection without waiting for a server that may never answer. */
export function sever(client: pg.Client): void {
  client.connection.stream.destroy();
}

type Send = (client: pg.Client, sql: string, values?: unknown[]) => Promise<pg.QueryResult>;

const queryAsItIs: Send = (client, sql, values) => client.query(sql, values);

/** Waits for a statement, and cuts the connection if no answer comes in time. */
function answerWithin(client: pg.Client, timeoutMs: number, answer: Promise<pg.QueryResult>) {
  const giveUp = () => {
    const error = Object.assign(new Error(`no answer in ${timeoutMs} ms`), { code: 'ETIMEDOUT' });
    client.connection.stream.destroy(error);
  };
  let timer = setTimeout(() => (timer = setTimeout(giveUp, LAST_CHANCE_MS)), timeoutMs);
  return answer.finally(() => clearTimeout(timer));
}

/** How to open one more connection like a pool's. */
interface ResolvedSettings {
  connection: pg.ClientConfig;
  lastPassword: string | undefined;
}

/** A pool of the platform's own. Idle connections do not keep the process alive. */
export class Database implements AtomicSession, Queryable {
  private readonly pool: pg.Pool;
  private readonly clients = new Set<pg.Client>();
  private readonly idle = new WeakSet<pg.ClientBase>();
  private readonly reserves: Database[] = [];
  private newest: pg.Client | undefined;
  private closed = false;

  constructor(
    readonly settings: pg.ClientConfig,
    maxConnections: number,
    readonly announce: (hints: readonly Hint[]) => void,
    private readonly timeoutMs = STATEMENT_TIMEOUT_MS,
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
    this.pool.on('acquire', (client) => this.idle.delete(client));
    this.pool.on('release', (_fault, client) => this.idle.add(client));
    this.pool.on('connect', (client) => (this.newest = client as pg.Client));
  }

  /** A separate pool of one connection, with its own timeout, for work that must not queue. It closes with this one. */
  reserve(timeoutMs = this.timeoutMs): Database {
    const reserve = new Database(this.settings, 1, this.announce, timeoutMs);
    this.reserves.push(reserve);
    return reserve;
  }

  query<Row>(sql: string, values?: unknown[]): Promise<Row[]> {
    return this.withConnection(queryInFixedFormats, (connection) => connection.query<Row>(sql, values));
  }

  /** Calls a routine without fixing the formats: routines also run in callers' transactions, so need none. */
  async call<Arguments, Answer>(routine: Routine<Arguments, Answer>, args: Arguments): Promise<Answer> {
    const values = routine.encode(args);
    const rows = await this.withConnection(queryAsItIs, (connection) =>
      connection.query<AnswerRow>(routine.statement.pg, values),
    );
    return routine.read(rows, this);
  }

  async atomically<Result>(work: (session: Session & Queryable) => Promise<Result>): Promise<Result> {
    const hints: (readonly Hint[])[] = [];
    const result = await this.withConnection(queryAsItIs, async (connection) => {
      // The timeout frees the transaction's locks if this process freezes in the middle of it.
      await connection.query(
        `BEGIN; SET LOCAL idle_in_transaction_session_timeout = '30s'; ${SET_LOCAL_FORMATS}`,
      );
      const session: Session & Queryable = {
        ...connection,
        call: async (routine, args) =>
          routine.read(await connection.query(routine.statement.pg, routine.encode(args)), session),
        announce: (more) => hints.push(more),
      };
      try {
        const value = await work(session);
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

  /** What a connection really uses, once defaults have been applied, and the password that it was last given. */
  resolvedSettings(): ResolvedSettings | undefined {
    if (this.newest === undefined) return undefined;
    const { host, port, user, password, database, ssl } = this.newest;
    return {
      connection: { ...this.settings, host, port, user, database, ssl },
      // The password is still the host's function if the server has not asked for one.
      lastPassword: typeof password === 'string' ? password : undefined,
    };
  }

  /** Cuts every connection. Statements in flight reject, and later ones get new connections. */
  severAll(): void {
    this.clients.forEach(sever);
  }

  /** Lets statements in flight finish for up to `timeoutMs`, then cuts their connections. */
  async close(timeoutMs: number): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    const reserves = this.reserves.map((reserve) => reserve.close(timeoutMs));
    await Promise.all([endsWithin(this.pool.end(), timeoutMs), ...reserves]);
    this.severAll();
  }

  private async withConnection<Result>(
    send: Send,
    use: (connection: Queryable) => Promise<Result>,
  ): Promise<Result> {
    if (this.closed) {
      throw new StoreJobsError('platform_stopped', 'The platform has stopped. Create a new one to go on.');
    }
    const connecting = this.pool.connect().catch((error: unknown) => Promise.reject(withErrorCode(error)));
    const client = (await connecting) as pg.PoolClient & pg.Client;
    const { timeoutMs } = this;
    let fault: unknown;
    try {
      return await use({
        async query<Row>(sql: string, values?: unknown[]) {
          if (fault) throw fault;
          try {
            return (await answerWithin(client, timeoutMs, send(client, sql, values))).rows as Row[];
          } catch (error) {
            if (!isConnectionFault(error)) throw withErrorCode(error);
            fault = withErrorCode(error);
            throw fault;
          }
        },
      });
    } finally {
      if (fault !== undefined && isSilence(fault)) await this.severIdle();
      client.release(fault !== undefined);
    }
  }

  /** Cuts the idle connections after a timeout. They have likely died too, and each would cost a caller a timeout. */
  private async severIdle(): Promise<void> {
    const idle = [...this.clients].filter((client) => this.idle.has(client));
    const ends = idle.map((client) => new Promise((resolve) => client.once('end', resolve)));
    idle.forEach(sever);
    await Promise.all(ends);
  }
}
