import type pg from 'pg';
import { to as copyTo } from 'pg-copy-streams';
import type { ConnectionSettings } from '../database/connection-settings.js';
import { answerWithin, sever } from '../database/connection.js';
import { withErrorCode } from '../database/database-errors.js';
import type { Routine } from '../database/define-routine.js';
import { SET_LOCAL_FORMATS } from '../database/fixed-formats.js';
import { openConnection } from '../database/open-connection.js';
import type { Queryable, Session } from '../database/session.js';

/** What these transactions are called in `pg_stat_activity`. */
export const TRANSFER_APPLICATION = 'storejobs transfer';

/** A statement may have to read through a large table. */
const STATEMENT_TIMEOUT_MS = 600_000;

const SETTINGS = Object.entries({
  application_name: TRANSFER_APPLICATION,
  statement_timeout: 0,
  idle_in_transaction_session_timeout: 0,
  // If this machine dies, the server frees the transaction's locks in ten seconds.
  tcp_keepalives_idle: 4,
  tcp_keepalives_interval: 2,
  tcp_keepalives_count: 3,
  jit: 'off',
  // See `withGivenKey`.
  enable_sort: 'off',
  // The other cores are left to the other stores.
  max_parallel_workers_per_gather: 0,
  cursor_tuple_fraction: 1,
}).map(([name, value]) => `SET LOCAL ${name} = '${value}'`);

/** No JSON text has these characters, so COPY neither quotes nor escapes anything. */
const AS_LINES = String.raw`(FORMAT csv, QUOTE E'\x01', DELIMITER E'\x02')`;

function explain(error: unknown, signal: AbortSignal): unknown {
  return signal.aborted ? signal.reason : withErrorCode(error);
}

/** A transaction that may last for minutes, on a connection of its own so that it takes none from the pool. */
export class LongTransaction implements Session, Queryable {
  private constructor(
    private readonly client: pg.Client,
    private readonly signal: AbortSignal,
  ) {
    signal.addEventListener('abort', this.close);
  }

  /** When the signal aborts, the transaction ends and its statements reject with the reason. */
  static async begin(settings: ConnectionSettings, kind: 'snapshot' | 'write', signal: AbortSignal) {
    const begin = kind === 'snapshot' ? 'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY' : 'BEGIN';
    let transaction: LongTransaction | undefined;
    try {
      // A broken connection also fails the statement that is running, or else the next one.
      const { client } = await openConnection(settings, { signal, onError() {} });
      transaction = new LongTransaction(client, signal);
      await client.query([begin, SET_LOCAL_FORMATS, ...SETTINGS].join('; '));
      return transaction;
    } catch (error) {
      transaction?.close();
      throw explain(error, signal);
    }
  }

  /** The database, for people to read. It has neither the user nor the password. */
  get address(): string {
    const { host, port, database } = this.client;
    return `${host}:${port}/${database}`;
  }

  /** Of several statements, it gives the last one's rows. */
  async query<Row>(sql: string, values?: unknown[]): Promise<Row[]> {
    try {
      const results = await answerWithin(this.client, STATEMENT_TIMEOUT_MS, this.client.query(sql, values));
      return [results].flat().at(-1)!.rows as Row[];
    } catch (error) {
      throw explain(error, this.signal);
    }
  }

  async call<Arguments, Answer>(routine: Routine<Arguments, Answer>, args: Arguments): Promise<Answer> {
    return routine.read(await this.query(routine.statement.pg, routine.encode(args)), this);
  }

  /** Hints are dropped. The routine that ends an arrival has every node look for work. */
  announce(): void {}

  /** Streams a query's rows as JSON objects, one to a line. The server waits while they are not being read. */
  async *jsonLines(query: string): AsyncGenerator<Buffer> {
    const copy = copyTo(`COPY (SELECT row_to_json(line) FROM (${query}) line) TO STDOUT ${AS_LINES}`);
    // Closing the connection fails a copy that nobody is reading any more.
    copy.on('error', () => {});
    try {
      yield* this.client.query(copy);
    } catch (error) {
      throw explain(error, this.signal);
    }
  }

  /** Ends the connection, and so rolls back whatever has not been committed. */
  readonly close = (): void => {
    this.signal.removeEventListener('abort', this.close);
    sever(this.client);
  };
}
