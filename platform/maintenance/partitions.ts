import type { Retention } from '../contract/retention.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';

const DAYS_AHEAD = 2;
/** A statement locks each partition and its indexes, and PostgreSQL has room for only a few thousand locks in all. */
const MOST_DAILY_PARTITIONS = 35;
const PARTITIONS_OF_A_LONG_RETENTION = 16;
const LONGEST_SPAN_DAYS = 365;
const ROWS_PER_DELETE = 2000;

const addDaysOfHistory = defineRoutine('add_history_partitions', {
  days: 'int',
  span: 'int',
}).returningNothing();
const addDaysOfData = defineRoutine('add_data_partitions', { days: 'int' }).returningNothing();

const trimHistory = defineRoutine('trim_history', { days: 'float8', most: 'int' }).returning<number>();

/** How many days of successes share a partition. */
export function spanFor(succeededDays: number): number {
  if (succeededDays <= MOST_DAILY_PARTITIONS) return 1;
  return Math.min(Math.ceil(succeededDays / PARTITIONS_OF_A_LONG_RETENTION), LONGEST_SPAN_DAYS);
}

/** Makes sure that history and large data have partitions for today and the next days, if it can without waiting. */
export async function addPartitions(session: Session, keep: Retention): Promise<void> {
  await session.call(addDaysOfHistory, { days: DAYS_AHEAD, span: spanFor(keep.succeededDays) });
  await addDataPartitions(session);
}

/** The same for large data alone. */
export async function addDataPartitions(session: Session): Promise<void> {
  await session.call(addDaysOfData, { days: DAYS_AHEAD });
}

/** Gives a past day its own partition of history, if it can without waiting. */
export const addPastPartition = defineRoutine('add_past_partition', {
  day: 'timestamptz',
}).returningNothing();

/** Deletes, in short steps, the expired days of a partition that also has later ones. */
export async function* trimHistoryPartitions(session: Session, days: number): AsyncGenerator<void> {
  while ((await session.call(trimHistory, { days, most: ROWS_PER_DELETE })) === ROWS_PER_DELETE) yield;
}

/** Drops one expired partition of successes. False if there is none. Fails with a lock timeout if history is in use. */
export const dropHistoryPartition = defineRoutine('drop_history_partition', {
  days: 'float8',
}).returning<boolean>();
