import { ZONE_RULES_VERSION } from '../calendar/zone-rules.js';
import type { Hint } from '../database/hint.js';
import { numbers, type Session } from '../database/session.js';
import type { Recurrence } from '../plugins/job-types.js';

/** A schedule to plan. `row` and `writer` name the version that was read; schedules are JSON texts. */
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
  /** As in {@link Plan}. Empty if `dueAt` was planned before these were kept. */
  zoneRules: string | null,
  zoneOffsetMs: number | null,
  lastRunAt: number | null,
];

/** One page of due schedules, at the database's time. */
export interface DuePage {
  now: number;
  recurring: Record<number, Recurrence | null>;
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
  /** If `next` goes by a zone's clock: the release of the rules, and the offset just before it. */
  zoneRules?: string;
  zoneOffsetMs?: number;
}

/** Those that are due, and those that were planned by older zone rules. Reads without locking. */
export function dueSchedules(session: Session, types: readonly number[], limit: number): Promise<DuePage> {
  return session.call('due_schedules', numbers(types), limit, ZONE_RULES_VERSION);
}

/** Carries out one plan for each row that is unchanged since it was read, and returns how many that was. */
export async function fireSchedules(session: Session, due: DueRow[], plans: Plan[]): Promise<number> {
  const { fired, hints } = await session.call<{ fired: number; hints: Hint[] }>(
    'fire_schedules',
    due.map(([row]) => row),
    due.map(([, writer]) => writer),
    plans.map((plan) => numbers(plan.runs)),
    numbers(plans.map((plan) => plan.next)),
    plans.map((plan) => plan.missed),
    plans.map((plan) => plan.error),
    plans.map((plan) => plan.zoneRules),
    numbers(plans.map((plan) => plan.zoneOffsetMs ?? null)),
  );
  session.announce(hints);
  return fired;
}
