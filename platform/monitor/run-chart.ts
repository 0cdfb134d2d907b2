import { DateTime } from 'luxon';
import { countRuns } from '../storage/monitor/runs.js';
import type { Session } from '../storage/session.js';

/** The spans that runs are charted over. */
export const CHART_RANGES = ['hour', 'day', 'week'] as const;
export type ChartRange = (typeof CHART_RANGES)[number];

const SHAPES = {
  hour: { bars: 60, unit: 'minute', minutes: 1 },
  day: { bars: 24, unit: 'hour', minutes: 15 },
  week: { bars: 7, unit: 'day', minutes: 15 },
} as const;

/** The runs that ended in one minute, hour or day. */
export interface RunBar {
  startsAt: Date;
  succeeded: number;
  failed: number;
}

/** A store's runs over a range that ends now, oldest first, in the hours and days of its own zone. */
export async function chartRuns(
  session: Session,
  { id, timeZone }: { id: string; timeZone: string },
  range: ChartRange,
): Promise<RunBar[]> {
  const { bars: count, unit, minutes } = SHAPES[range];
  const last = DateTime.now().setZone(timeZone).startOf(unit);
  const bars = Array.from({ length: count }, (_, index) => ({
    startsAt: last.minus({ [unit]: count - 1 - index }).toJSDate(),
    succeeded: 0,
    failed: 0,
  }));
  for (const [at, succeeded, failed] of await countRuns(session, id, minutes, bars[0]!.startsAt)) {
    const bar = bars.findLast(({ startsAt }) => startsAt.getTime() <= at)!;
    bar.succeeded += succeeded;
    bar.failed += failed;
  }
  return bars;
}
