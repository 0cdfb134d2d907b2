import { numbers, type Session } from '../database/session.js';
import type { ScheduleRow } from './schedules.js';

/** The latest run of an in-process job on one node. */
export interface InProcessRun {
  tenant: number;
  type: number;
  startedAt: number;
  finishedAt: number | null;
  skips: number;
  error: string | null;
}

/** Names one version of a plugin's own schedule in a store. */
export type ScheduleVersion = [tenant: number, type: number, version: string];

/** The versions of these types' schedules. Null if nothing has changed since `stamp` was given out. */
export function inProcessVersions(
  session: Session,
  types: readonly number[],
  stamp: string | undefined,
): Promise<{ stamp: string; versions: ScheduleVersion[] } | null> {
  return session.call('in_process_versions', numbers(types), stamp);
}

/** These schedules as they are now, without those that are gone. */
export function inProcessSchedules(
  session: Session,
  wanted: readonly ScheduleVersion[],
): Promise<{ version: string; row: ScheduleRow }[]> {
  const tenants = numbers(wanted.map(([tenant]) => tenant));
  return session.call('in_process_schedules', tenants, numbers(wanted.map(([, type]) => type)));
}

/** Replaces what the node had recorded for the same stores and types. */
export async function recordInProcessRuns(
  session: Session,
  node: number,
  runs: InProcessRun[],
): Promise<void> {
  await session.call('record_in_process_runs', node, JSON.stringify(runs));
}
