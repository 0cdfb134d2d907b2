import type { Database } from '../database/database.js';
import type { Queryable, Session } from '../database/session.js';
import { cancelOnCommit, inChunks, removeUnlessRunning, retry } from './change-jobs.js';

/** None of these waits for a locked job, or locks a running one, whose outcome would then queue behind the commit. */
const ROUTINES = { retry, run: retry, cancel: cancelOnCommit, delete: removeUnlessRunning };

export type JobAction = keyof typeof ROUTINES;

/** The pool, or an open transaction whose `atomically` simply goes on in it. */
export type Transactional = Pick<Database, 'call' | 'query' | 'announce' | 'atomically'>;

/**
 * Changes jobs in short transactions, and waits for locked jobs only between them. `beforeCommit` runs in each
 * transaction that has changed some, and is given all the ids changed so far, and how many of those jobs have
 * steps to undo first.
 */
export function changeJobs(
  database: Transactional,
  tenantId: string,
  action: JobAction,
  ids: readonly number[],
  beforeCommit: (transaction: Session & Queryable, changed: number[], undoing: number) => Promise<void>,
) {
  return inChunks(ids, (some, earlier, earlierUndoing) =>
    database.atomically(async (transaction) => {
      const answer = await transaction.call(ROUTINES[action], { tenantId, ids: some });
      const undoing = earlierUndoing.length + (answer.undoing?.length ?? 0);
      if (answer.changed.length > 0)
        await beforeCommit(transaction, [...earlier, ...answer.changed], undoing);
      return answer;
    }),
  );
}
