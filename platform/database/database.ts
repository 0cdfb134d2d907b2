import type pg from 'pg';
import { isStoreJobsError, StoreJobsError } from '../contract/errors.js';
import { endsWithin } from '../support/time.js';
import type { ConnectionSettings } from './connection-settings.js';
import { answerWithin } from './connection.js';
import { copyValueOut } from './copy-out.js';
import { fromOwnConnection, isConnectionFault, isSilence, withErrorCode } from './database-errors.js';
import type { AnswerRow, Routine } from './define-routine.js';
import { queryInFixedFormats, SET_LOCAL_FORMATS } from './fixed-formats.js';
import type { Hint } from './hint.js';
import type { Connection } from './open-connection.js';
import { Pool, type PoolUser, type UseKind } from './pool.js';
import type { AtomicSession, Queryable, Session } from './session.js';

/** No statement of the platform takes this long, so a connection that has not answered by then counts as dead. */
const STATEMENT_TIMEOUT_MS = 30_000;
type Send = (client: pg.Client, sql: string, values?: unknown[]) => Promise<pg.QueryResult>;

/**
 * With a callback of our own. V8 puts the one behind pg's promise straight into its old space, where it keeps every
 * answer from being freed until the next full collection.
 */
const queryAsItIs: Send = (client, sql, values = []) =>
  new Promise((resolve, reject) => {
    client.query(sql, values, (error, result) => (error ? reject(error) : resolve(result)));
  });

function stopped(): StoreJobsError {
  return new StoreJobsError('platform_stopped', 'The platform has stopped. Create a new one to go on.');
}

/** What a {@link Database} is for, and how many of the pool's connections it may use at once. */
interface Use {
  readonly kind: UseKind;
  readonly connections: number;
  readonly timeoutMs?: number;
}

/** Runs statements on the platform's own pool. Idle connections do not keep the process alive. */
export class Database implements AtomicSession, Queryable {
  private readonly pool: Pool;
  private readonly user: PoolUser;
  private readonly timeoutMs: number;
  private readonly shares: Database[] = [];
  private unfinished = 0;
  private onFinished: (() => void) | undefined;
  private closed = false;

  /** With a number, it is for calls, and has a new pool. The other form is for {@link share}. */
  constructor(
    readonly settings: ConnectionSettings,
    use: number | Use,
    readonly announce: (hints: readonly Hint[]) => void,
    private readonly parent?: Database,
  ) {
    const { kind, connections, timeoutMs }: Use =
      typeof use === 'number' ? { kind: 'calls', connections: use } : use;
    this.pool = parent?.pool ?? new Pool(settings);
    this.user = this.pool.addUser(kind, connections);
    this.timeoutMs = timeoutMs ?? STATEMENT_TIMEOUT_MS;
  }

  /** Another user of the same pool, whose statements do not queue behind this one's. It closes with this one. */
  share(use: Use): Database {
    const share = new Database(this.settings, use, this.announce, this);
    this.shares.push(share);
    return share;
  }

  /** See {@link Pool.keepOneFromCalls}. */
  keepOneFromCalls(): void {
    this.pool.keepOneFromCalls();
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

  /** The one `bytea` that a query without parameters gives, or null. */
  async queryBytes(sql: string): Promise<Buffer | null> {
    const [bytes] = await this.withConnection(copyValueOut, (connection) =>
      connection.query<Buffer | null>(sql),
    );
    return bytes!;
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

  /** The connection that the pool opened last. It may have been closed since. */
  get newestConnection(): Connection | undefined {
    return this.pool.newest;
  }

  /** Cuts the pool's connections, but for those in use by calls. Statements reject, and later ones get new connections. */
  severAll(): void {
    this.pool.cutOwn();
  }

  /** Lets statements in flight finish for up to `timeoutMs`, then cuts their connections. */
  async close(timeoutMs: number): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    const finished = new Promise<void>((resolve) =>
      this.unfinished === 0 ? resolve() : (this.onFinished = resolve),
    );
    await Promise.all([
      endsWithin(finished, timeoutMs),
      ...this.shares.map((share) => share.close(timeoutMs)),
    ]);
    if (this.parent) this.pool.dismiss(this.user, stopped());
    else this.pool.destroy(stopped());
  }

  private async withConnection<Result>(
    send: Send,
    use: (connection: Queryable) => Promise<Result>,
  ): Promise<Result> {
    if (this.closed) throw stopped();
    this.unfinished += 1;
    try {
      const client = await this.pool.acquire(this.user).catch((error: unknown) => {
        throw isStoreJobsError(error) ? error : fromOwnConnection(error);
      });
      return await this.useAndRelease(client, send, use);
    } finally {
      if ((this.unfinished -= 1) === 0) this.onFinished?.();
    }
  }

  private async useAndRelease<Result>(
    client: pg.Client,
    send: Send,
    use: (connection: Queryable) => Promise<Result>,
  ): Promise<Result> {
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
            fault = fromOwnConnection(error);
            throw fault;
          }
        },
      });
    } finally {
      // The idle connections have likely died too, and each would cost a caller a timeout.
      if (fault !== undefined && isSilence(fault)) this.pool.cutIdle();
      this.pool.release(this.user, client, { isBroken: fault !== undefined });
    }
  }
}
