import type { Knex } from 'knex';
import { StoreJobsError } from '../contract/errors.js';
import { sqlState, withErrorCode } from './database-errors.js';
import type { AnswerRow, Routine } from './define-routine.js';
import type { Hint } from './hint.js';
import type { AtomicSession, Session } from './session.js';

/** "Read-only transaction". On the platform's own connections it means a failover, but a caller may ask for it. */
const READ_ONLY = '25006';

/** A session on the connection of a caller's Knex transaction. It needs no other connection. */
export class CallerTransaction implements AtomicSession {
  constructor(
    private readonly transaction: Knex.Transaction,
    private readonly pool: Session,
  ) {
    if (transaction?.isTransaction !== true) {
      throw new StoreJobsError('invalid_option', '"transaction" must be an open Knex transaction.');
    }
    if (transaction.isCompleted()) {
      throw new StoreJobsError('invalid_option', '"transaction" has already been committed or rolled back.');
    }
  }

  async call<Arguments, Answer>(routine: Routine<Arguments, Answer>, args: Arguments): Promise<Answer> {
    const { rows } = await this.transaction
      .raw<{ rows: AnswerRow[] }>(routine.statement.knex, routine.encode(args) as Knex.RawBinding[])
      .catch((error: unknown) => {
        throw this.transaction.isCompleted() || sqlState(error) === READ_ONLY ? error : withErrorCode(error);
      });
    return routine.read(rows, this);
  }

  /** Sends hints after the commit. A NOTIFY inside the transaction would queue the host's commits for one lock. */
  announce(hints: readonly Hint[]): void {
    let outermost = this.transaction;
    while (outermost.parentTransaction) outermost = outermost.parentTransaction;
    outermost.executionPromise.then(
      () => this.pool.announce(hints),
      () => {},
    );
  }

  /** Uses a savepoint, so that a caller who catches the error can still commit the rest. */
  atomically<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    return this.transaction.transaction((savepoint) => work(new CallerTransaction(savepoint, this.pool)));
  }
}

/** The caller's transaction if there is one, or else the pool. */
export function sessionFor(pool: AtomicSession, transaction: Knex.Transaction | undefined): AtomicSession {
  return transaction === undefined ? pool : new CallerTransaction(transaction, pool);
}
