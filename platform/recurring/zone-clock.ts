import { IANAZone } from 'luxon';
import { DAY_MS } from './calendar-day.js';

/** A zone's offset from UTC before and after the instant `at`, all in milliseconds. */
export interface ClockChange {
  /** `Infinity` if the clock does not change. */
  readonly at: number;
  readonly before: number;
  readonly after: number;
}

/** Finds a zone's clock changes. It remembers its look-ups, which are the costly part of finding a run. */
export class ZoneClock {
  readonly #zone: IANAZone;
  readonly #offsets = new Map<number, number>();

  constructor(timeZone: string) {
    this.#zone = IANAZone.create(timeZone);
  }

  /**
   * The change from the day before `time` to the day after it. No offset reaches a day, so `time` may be an
   * instant or a wall time; and no zone changes its clock twice in three days.
   */
  changeNear(time: number): ClockChange {
    const midnight = Math.floor(time / DAY_MS) * DAY_MS;
    let early = midnight - DAY_MS;
    let late = midnight + 2 * DAY_MS;
    const before = this.#offsetAt(early);
    const after = this.#offsetAt(late);
    if (before === after) return { at: Infinity, before, after };

    while (late - early > 1000) {
      const middle = Math.floor((early + late) / 2000) * 1000;
      if (this.#offsetAt(middle) === before) early = middle;
      else late = middle;
    }
    return { at: late, before, after };
  }

  /** The first instant at which the clock shows a wall time, or jumps over it. */
  firstInstantOf(wallTime: number): number {
    const { at, before, after } = this.changeNear(wallTime);
    return wallTime - before < at ? wallTime - before : Math.max(at, wallTime - after);
  }

  #offsetAt(instant: number): number {
    let offset = this.#offsets.get(instant);
    if (offset === undefined) {
      offset = Math.round(this.#zone.offset(instant) * 60_000);
      this.#offsets.set(instant, offset);
    }
    return offset;
  }
}
