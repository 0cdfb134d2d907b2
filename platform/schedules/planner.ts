import { NextRunCache } from '../calendar/next-run-cache.js';
import { wallPattern } from '../calendar/wall-pattern.js';
import { ZoneClock } from '../calendar/zone-clock.js';
import { ZONE_RULES_VERSION } from '../calendar/zone-rules.js';
import { messageOf } from '../contract/errors.js';
import type { JobSchedule } from '../contract/job-schedule.js';
import { storableText } from '../support/text.js';
import type { DuePage, DueRow, Plan } from './due-schedules.js';
import { effectiveSchedule, spreadKeyOf } from './effective-schedule.js';
import { firstRun } from './first-run.js';
import { planRuns } from './plan-runs.js';
import { missedRunsAfterMove, planFromNewerRules, planFromOlderRules } from './rule-change.js';
import { wallTimeOfRun } from './zone-change.js';

/** A schedule that cannot be evaluated is tried again this much later: a newer node may know how. */
const ERROR_RETRY_MS = 60_000;

function parse(json: string | null): JobSchedule | null {
  return json === null ? null : (JSON.parse(json) as JobSchedule);
}

function remembered<Value>(values: Map<string, Value>, key: string, compute: () => Value): Value {
  if (!values.has(key)) values.set(key, compute());
  return values.get(key)!;
}

/** Plans one page's rows. Stores with the same schedule, zone and due time share the work. */
export function plannerFor({ now, types }: DuePage): (row: DueRow) => Plan {
  const schedules = new Map<string, JobSchedule>();
  const nextRunCache = new NextRunCache();
  const plans = new Map<string, Plan>();

  function plan(row: DueRow): Plan {
    const [
      ,
      ,
      type,
      id,
      tenantId,
      timeZone,
      base,
      override,
      dueAt,
      planned,
      rules,
      offsetMs,
      lastRunAt,
      owner,
      lastWallTime,
      zoneChange,
    ] = row;
    const declared = types[type]!;
    const missedRuns = declared.recurring?.missedRuns ?? 'once';
    const scheduleKey = `${type} ${base} ${override} ${owner}`;
    const schedule = remembered(schedules, scheduleKey, () =>
      effectiveSchedule({ ...declared, owner, base: parse(base), override: parse(override) }),
    );

    const runAfter = nextRunCache.of(schedule, timeZone, spreadKeyOf(tenantId, id));
    const position = { dueAt, planned, zoneOffsetMs: offsetMs, lastWallTime, zoneChange };
    const first = firstRun(schedule, timeZone, runAfter, position);
    if (schedule.kind === 'interval') return planRuns(runAfter, first, missedRuns, now);

    const clock = new ZoneClock(schedule.timeZone ?? timeZone);
    const withRules = (made: Plan): Plan => ({
      ...made,
      zoneRules: ZONE_RULES_VERSION,
      // The offset is taken just before the run, so that a run moved to the end of a clock gap keeps its skipped time.
      zoneOffsetMs: clock.offsetAt(made.next - 1),
      lastWallTime:
        made.runs.length > 0 && !schedule.timeZone
          ? wallTimeOfRun({ schedule, clock }, made.runs.at(-1)!)
          : undefined,
    });
    if (zoneChange !== null)
      return withRules(planRuns(runAfter, first, missedRunsAfterMove(missedRuns, dueAt, now), now));
    const planKey = `${scheduleKey} ${timeZone} ${first}`;
    if (!planned || rules === null || rules === ZONE_RULES_VERSION) {
      return remembered(plans, planKey, () => withRules(planRuns(runAfter, first, missedRuns, now)));
    }
    return remembered(plans, `${planKey} ${rules} ${offsetMs} ${lastRunAt}`, () => {
      const planFrom = rules < ZONE_RULES_VERSION ? planFromOlderRules : planFromNewerRules;
      const { runsInRepeats } = wallPattern(schedule);
      return withRules(
        planFrom({ runAfter, clock, runsInRepeats, missedRuns }, { dueAt, offsetMs, lastRunAt }, now),
      );
    });
  }

  return (row) => {
    try {
      return plan(row);
    } catch (error) {
      return {
        runs: [],
        next: now + ERROR_RETRY_MS,
        missed: false,
        error: storableText(messageOf(error), 1000),
      };
    }
  };
}
