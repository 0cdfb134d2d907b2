import type { ScheduleRow } from './schedules.js';
import { numbers, type Session } from './session.js';

/** The latest run of an in-process job on one node. */
export interface InProcessRun {
  tenant: number;
  type: number;
  startedAt: number;
  finishedAt: number | null;
  skips: number;
  error: string | null;
}

/** Null if nothing has changed since `stamp` was given out. */
export function inProcessSchedules(
  session: Session,
  types: readonly number[],
  stamp: string | undefined,
): Promise<{ stamp: string; rows: ScheduleRow[] } | null> {
  return session.call('in_process_schedules', numbers(types), stamp);
}

/** Replaces what the node had recorded for the same stores and types. */
export async function recordInProcessRuns(
  session: Session,
  node: number,
  runs: InProcessRun[],
): Promise<void> {
  await session.call('record_in_process_runs', node, JSON.stringify(runs));
}
