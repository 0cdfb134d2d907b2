import type { Queryable } from '../database/session.js';
import { endsWithin } from '../support/time.js';

const ANSWER_WITHIN_MS = 2000;
/**
 * It changes nothing, but a standby and a read-only database refuse it. The pool then drops the connection, which
 * could stay read-only after the database no longer is.
 */
const EMPTY_WRITE = 'DELETE FROM storejobs.oldest_release WHERE false';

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
    const writing = database.query(EMPTY_WRITE).then(() => (isWritable = true));
    await endsWithin(writing, ANSWER_WITHIN_MS);
    checking = undefined;
    return isWritable ? { ready: true } : { ready: false, reason: 'database_unavailable' };
  }

  return () => (checking ??= check());
}
