import { DAY_MS } from './calendar-day.js';
import { zoneOffsetMs } from './zone-rules.js';

/** A zone's offset from UTC before and after the instant `at`, all in milliseconds. */
interface ClockChange {
  /** `Infinity` if the clock does not change. */
  readonly at: number;
  readonly before: number;
  readonly after: number;
}

/**
 * Converts between instants and a known zone's wall times. A wall time is a clock's reading, held as the
 * milliseconds at which a clock in UTC would show it.
 */
export class ZoneClock {
  constructor(private readonly timeZone: string) {}

  /** How far the clock is ahead of UTC at an instant. */
  offsetAt(instant: number): number {
    return zoneOffsetMs(this.timeZone, instant);
  }

  /** What the clock shows at an instant. */
  wallTimeAt(instant: number): number {
    return instant + this.offsetAt(instant);
  }

  /**
   * The change from the day before `time` to the day after it. No offset reaches a day, so `time` may be an
   * instant or a wall time; and no zone changes its clock twice in three days.
   */
  changeNear(time: number): ClockChange {
    const midnight = Math.floor(time / DAY_MS) * DAY_MS;
    let early = midnight - DAY_MS;
    let late = midnight + 2 * DAY_MS;
    const before = this.offsetAt(early);
    const after = this.offsetAt(late);
    if (before === after) return { at: Infinity, before, after };

    while (late - early > 1000) {
      const middle = Math.floor((early + late) / 2000) * 1000;
      if (this.offsetAt(middle) === before) early = middle;
      else late = middle;
    }
    return { at: late, before, after };
  }

  /** The first instant at which the clock shows a wall time, or jumps over it. */
  firstInstantOf(wallTime: number): number {
    const { at, before, after } = this.changeNear(wallTime);
    return wallTime - before < at ? wallTime - before : Math.max(at, wallTime - after);
  }
}
