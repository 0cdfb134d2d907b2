import { DAY_MS } from '../calendar/calendar-day.js';
import { ZoneClock } from '../calendar/zone-clock.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';

/** The spans that runs are charted over. */
export const CHART_RANGES = ['hour', 'day', 'week'] as const;
export type ChartRange = (typeof CHART_RANGES)[number];

/** `minutes` is the size of the counts that a bar adds up. Every zone's hours begin on a quarter of an hour. */
const SHAPES = {
  hour: { bars: 60, barMs: 60_000, minutes: 1 },
  day: { bars: 24, barMs: 3_600_000, minutes: 15 },
  week: { bars: 7, barMs: DAY_MS, minutes: 15 },
} as const;

/** The runs that ended in one minute, hour or day, or in the part of it that lies in the range. */
export interface RunBar {
  startsAt: Date;
  succeeded: number;
  failed: number;
}

/** A store's runs since a time, in no order. Minutes are kept for two hours, and quarters for eight days. */
const countRuns = defineRoutine('count_runs', {
  tenantId: 'text',
  minutes: 'int',
  since: 'timestamptz',
  hidden: 'int[]',
}).returning<[startsAt: number, succeeded: number, failed: number][]>();

/** When the minute, hour or day that holds an instant began. A day is not always 24 hours long. */
function startOfBar(clock: ZoneClock, barMs: number, instant: number): number {
  const wallTime = clock.wallTimeAt(instant);
  const elapsed = wallTime % barMs;
  return barMs === DAY_MS ? clock.firstInstantOf(wallTime - elapsed) : instant - elapsed;
}

/**
 * A store's runs over a range that ends now, oldest first, in the hours and days of its own zone. The last bar is
 * still filling, so the first has the rest of the range. It starts with the count that the range starts in.
 */
export async function chartRuns(
  session: Session,
  { id, timeZone }: { id: string; timeZone: string },
  range: ChartRange,
  hidden: readonly number[] = [],
): Promise<RunBar[]> {
  const { bars: count, barMs, minutes } = SHAPES[range];
  const clock = new ZoneClock(timeZone);
  const bars: RunBar[] = [];
  let instant = Date.now();
  const countMs = minutes * 60_000;
  const rangeStart = Math.floor((instant - count * barMs) / countMs) * countMs;
  while (instant >= rangeStart) {
    const start = Math.max(startOfBar(clock, barMs, instant), rangeStart);
    bars.unshift({ startsAt: new Date(start), succeeded: 0, failed: 0 });
    instant = start - 1;
  }
  const since = bars[0]!.startsAt.toISOString();
  for (const [at, succeeded, failed] of await session.call(countRuns, {
    tenantId: id,
    minutes,
    since,
    hidden,
  })) {
    const bar = bars.findLast(({ startsAt }) => startsAt.getTime() <= at)!;
    bar.succeeded += succeeded;
    bar.failed += failed;
  }
  return bars;
}
