import type { ScheduleOwner } from '../contract/schedule-service.js';
import { defineRoutine, numberArray } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import type { StoredType } from '../plugins/job-types.js';
import type { Span } from './spans.js';

/** A schedule to plan. `row` and `writer` are its ctid and xmin when read. `base` and `override` are JSON. */
export type DueRow = [
  row: string,
  writer: string,
  type: number,
  id: string,
  tenantId: string,
  timeZone: string,
  base: string | null,
  override: string | null,
  dueAt: number,
  planned: boolean,
  /** This and the offset are as in {@link Plan}. Null if `dueAt` was planned by a release that stored neither. */
  zoneRules: string | null,
  zoneOffsetMs: number | null,
  lastRunAt: number | null,
  owner: ScheduleOwner | null,
  lastWallTime: number | null,
  /** The span that a change of the store's zone has ended, if there was one since `dueAt` was set. */
  zoneChange: Span | null,
];

/** One page of due schedules, at the database's time. */
export interface DuePage {
  now: number;
  types: Record<number, Pick<StoredType, 'recurring' | 'minIntervalMs' | 'files'>>;
  due: DueRow[];
  nextInMs: number | null;
}

/** What to do about a due schedule. */
export interface Plan {
  /** The occurrences to make jobs for, oldest first. */
  runs: number[];
  next: number;
  /** Whether occurrences that fell in an outage are being dropped. */
  missed: boolean;
  error?: string;
  /** For a schedule in a zone: the version of the zone rules that gave `next`, and the offset just before it. */
  zoneRules?: string;
  zoneOffsetMs?: number;
  /** What the store's clock shows at the last of `runs`, if the schedule goes by that. */
  lastWallTime?: number | undefined;
}

/** A page of the schedules that are due, or were planned by older zone rules. It takes no locks. */
export const dueSchedules = defineRoutine('due_schedules', {
  types: 'int[]',
  limit: 'int',
  zoneRules: 'text',
}).returning<DuePage>();

const fire = defineRoutine('fire_schedules', {
  rows: 'tid[]',
  writers: 'xid[]',
  runs: 'text[]',
  next: 'float8[]',
  missed: 'boolean[]',
  errors: 'text[]',
  zoneRules: 'text[]',
  offsets: 'int[]',
  wallTimes: 'float8[]',
}).returningWithHints<{ fired: number }>();

/** Carries out one plan for each row that is unchanged since it was read, and returns how many that was. */
export async function fireSchedules(session: Session, due: DueRow[], plans: Plan[]): Promise<number> {
  const { fired } = await session.call(fire, {
    rows: due.map(([row]) => row),
    writers: due.map(([, writer]) => writer),
    runs: plans.map((plan) => numberArray(plan.runs)),
    next: plans.map((plan) => plan.next),
    missed: plans.map((plan) => plan.missed),
    errors: plans.map((plan) => plan.error),
    zoneRules: plans.map((plan) => plan.zoneRules),
    offsets: plans.map((plan) => plan.zoneOffsetMs),
    wallTimes: plans.map((plan) => plan.lastWallTime),
  });
  return fired;
}
