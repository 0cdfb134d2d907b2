import type { Queryable } from '../database/session.js';
import { endsWithin } from '../support/time.js';

const ANSWER_WITHIN_MS = 2000;

/** Whether a process can do its work, and if not, why. */
export type Readiness =
  | { readonly ready: true }
  | {
      readonly ready: false;
      readonly reason: 'starting' | 'stopping' | 'rejoining' | 'database_unavailable';
    };

/** Checks that the database answers in time, and takes writes. Probes that come together share one check. */
export function createDatabaseCheck(database: Queryable): () => Promise<Readiness> {
  let checking: Promise<Readiness> | undefined;

  async function check(): Promise<Readiness> {
    let isWritable = false;
    const asking = database.query<{ writable: boolean }>('SELECT NOT pg_is_in_recovery() AS writable');
    await endsWithin(
      asking.then(([row]) => (isWritable = row!.writable)),
      ANSWER_WITHIN_MS,
    );
    checking = undefined;
    return isWritable ? { ready: true } : { ready: false, reason: 'database_unavailable' };
  }

  return () => (checking ??= check());
}
