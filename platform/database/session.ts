import type { Hint } from './hint.js';
import { routine } from './routines.js';

/** Somewhere to call routines: the platform's own pool, or one open transaction. */
export interface Session {
  /** Calls a routine from `routines/`, and parses the JSON that it returns. */
  call<Result>(routine: string, ...args: unknown[]): Promise<Result>;
  /** Tells every node, once what has been written so far is committed. */
  announce(hints: readonly Hint[]): void;
}

/** A session that can group calls so that all or none take effect. */
export interface AtomicSession extends Session {
  atomically<Result>(work: (session: Session) => Promise<Result>): Promise<Result>;
}

/** The statement behind {@link Session.call}. The answer travels as text, out of reach of a host's parsers. */
export function callStatement(name: string, placeholders: string[]): string {
  return `SELECT ${routine(name)}(${placeholders.join(', ')})::text AS answer`;
}

/** Reads the result of a {@link callStatement}. */
export function parseAnswer<Result>(rows: { answer: string | null }[]): Result {
  return JSON.parse(rows[0]!.answer || 'null') as Result;
}

/** Numbers as an array parameter. Much quicker than the driver's general encoding; null stays null. */
export function numbers(values: readonly (number | null)[]): string {
  return `{${JSON.stringify(values).slice(1, -1)}}`;
}

/** JSON texts as one parameter. JSON escapes its control characters, so a line break can separate them. */
export function lines(texts: readonly string[]): string {
  return texts.join('\n');
}

/** Something that runs plain SQL. Bigints come back as text. */
export interface Queryable {
  query<Row>(sql: string, values?: unknown[]): Promise<Row[]>;
}
