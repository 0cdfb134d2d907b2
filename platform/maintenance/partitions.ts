import type { Session } from '../database/session.js';

const DAYS_AHEAD = 2;

/** Makes sure that history has partitions for today and the next days, if it can without waiting. */
export async function addHistoryPartitions(session: Session): Promise<void> {
  await session.call('add_history_partitions', DAYS_AHEAD);
}

/** Drops one expired day of successes. False if there is none. Fails with a lock timeout if history is in use. */
export function dropHistoryPartition(session: Session, days: number): Promise<boolean> {
  return session.call('drop_history_partition', days);
}
