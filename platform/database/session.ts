import type { Routine } from './define-routine.js';
import type { Hint } from './hint.js';

/** Somewhere to call routines: the platform's own pool, or one open transaction. */
export interface Session {
  call<Arguments, Answer>(routine: Routine<Arguments, Answer>, args: NoInfer<Arguments>): Promise<Answer>;
  /** Tells every node, once what has been written so far is committed. */
  announce(hints: readonly Hint[]): void;
}

/** A session that can group calls so that all or none take effect. */
export interface AtomicSession extends Session {
  atomically<Result>(work: (session: Session) => Promise<Result>): Promise<Result>;
}

/** Something that runs plain SQL. Bigints come back as text. */
export interface Queryable {
  query<Row>(sql: string, values?: unknown[]): Promise<Row[]>;
}
