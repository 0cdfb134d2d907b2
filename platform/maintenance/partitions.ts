import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';

const DAYS_AHEAD = 2;

const addDaysOfHistory = defineRoutine('add_history_partitions', { days: 'int' }).returningNothing();
const addDaysOfData = defineRoutine('add_data_partitions', { days: 'int' }).returningNothing();

/** Makes sure that history and large data have partitions for today and the next days, if it can without waiting. */
export async function addPartitions(session: Session): Promise<void> {
  await session.call(addDaysOfHistory, { days: DAYS_AHEAD });
  await addDataPartitions(session);
}

/** The same for large data alone. */
export async function addDataPartitions(session: Session): Promise<void> {
  await session.call(addDaysOfData, { days: DAYS_AHEAD });
}

/** Drops one expired day of successes. False if there is none. Fails with a lock timeout if history is in use. */
export const dropHistoryPartition = defineRoutine('drop_history_partition', {
  days: 'float8',
}).returning<boolean>();
