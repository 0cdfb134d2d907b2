import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import type { NodeRun, ScheduleRow } from './schedules.js';

/** A run as its node reports it. */
export type InProcessRun = NodeRun & { tenant: number; type: number };

/** Names one version of a plugin's own schedule in a store. */
export type ScheduleVersion = [tenant: number, type: number, version: string];

/** The versions of these types' schedules. Null if nothing has changed since `stamp` was given out. */
export const inProcessVersions = defineRoutine('in_process_versions', {
  types: 'int[]',
  stamp: 'text?',
}).returning<{ stamp: string; versions: ScheduleVersion[] } | null>();

const readSchedules = defineRoutine('in_process_schedules', { tenants: 'int[]', types: 'int[]' }).returning<
  { version: string; row: ScheduleRow }[]
>();

/** These schedules as they are now, without those that are gone. */
export function inProcessSchedules(session: Session, wanted: readonly ScheduleVersion[]) {
  const tenants = wanted.map(([tenant]) => tenant);
  return session.call(readSchedules, { tenants, types: wanted.map(([, type]) => type) });
}

/** Records a node's latest runs, in place of its earlier ones for the same stores and types. */
export const recordRuns = defineRoutine('record_in_process_runs', {
  node: 'int',
  runs: 'json',
}).returningNothing();
