import { DateTime, Duration, FixedOffsetZone } from 'luxon';
import { ZoneClock } from '../../../platform/calendar/zone-clock.js';
import { isKnownZone } from '../../../platform/calendar/zone-rules.js';
import type { Catalogues, Language, MessageValues } from './catalogues.js';

const NEAR_DAYS = new Map([
  [-1, 'yesterday'],
  [0, 'today'],
  [1, 'tomorrow'],
]);

/** Puts messages, numbers and times in one language and one time zone. */
export class Words {
  /** UTC in place of a zone that only a node with newer rules knows. Each page says which zone it uses. */
  readonly timeZone: string;
  readonly clock: ZoneClock;
  private readonly now: DateTime;

  constructor(
    private readonly catalogues: Catalogues,
    readonly language: Language,
    timeZone: string,
  ) {
    this.timeZone = isKnownZone(timeZone) ? timeZone : 'UTC';
    this.clock = new ZoneClock(this.timeZone);
    this.now = this.local(new Date());
  }

  t(key: string, values?: MessageValues): string {
    return this.catalogues(this.language, key, values);
  }

  number(value: number): string {
    return this.t('format.number', { value });
  }

  /** A count that stops at `most`: anything above it is "10,000+". */
  capped(count: number, most: number): string {
    return count > most ? `${this.number(most)}+` : this.number(count);
  }

  list(items: readonly string[], type: Intl.ListFormatType = 'conjunction'): string {
    return new Intl.ListFormat(this.language, { type }).format(items);
  }

  /** In its two largest units, such as "3 minutes, 20 seconds". */
  duration(ms: number): string {
    const rounded = Math.max(ms < 1000 ? Math.round(ms) : Math.round(ms / 1000) * 1000, 0);
    const whole = Duration.fromMillis(rounded).shiftTo('days', 'hours', 'minutes', 'seconds', 'milliseconds');
    const parts = Object.entries(whole.toObject()).filter(([, count]) => count > 0);
    if (parts.length === 0) return this.t('unit.milliseconds', { count: 0 });
    return parts
      .slice(0, 2)
      .map(([unit, count]) => this.t(`unit.${unit}`, { count }))
      .join(' ');
  }

  /** "Today 09:10:05", or with its date if it is not near. A planned time on the minute has no seconds. */
  time(at: Date): string {
    const time = this.local(at);
    const clock = time.toFormat(time.second === 0 && at > new Date() ? 'HH:mm' : 'HH:mm:ss');
    return `${this.day(time)} ${this.unambiguous(at, clock)}`;
  }

  /** For the middle of a sentence: "09:10" today, and with its date before that. */
  moment(at: Date): string {
    const time = this.local(at);
    const clock = this.unambiguous(at, time.toFormat('HH:mm'));
    return time.toISODate() === this.now.toISODate() ? clock : `${this.date(time)} ${clock}`;
  }

  /** By one of the patterns under `format` in the catalogues. */
  format(at: Date, pattern: string): string {
    return this.local(at).toFormat(this.t(`format.${pattern}`));
  }

  /** A date such as `2031-01-31`, which is the same in every zone, with its year. */
  wallDate(date: string): string {
    const day = DateTime.fromISO(date, { zone: 'utc', locale: this.language });
    return day.toFormat(this.t('format.dateWithYear'));
  }

  /** How far the clock is from UTC at an instant: "UTC+2" or "UTC+5:30". */
  offset(at: Date): string {
    const minutes = Math.round(this.clock.offsetAt(at.getTime()) / 60_000);
    return `UTC${FixedOffsetZone.instance(minutes).formatOffset(0, 'narrow')}`;
  }

  /** Whether the clock shows this instant's time twice, because it is put back. */
  isRepeated(instant: Date): boolean {
    const { at, before, after } = this.clock.changeNear(instant.getTime());
    const fromChange = instant.getTime() - at;
    return fromChange >= after - before && fromChange < before - after;
  }

  private unambiguous(at: Date, clock: string): string {
    return this.isRepeated(at) ? `${clock} ${this.offset(at)}` : clock;
  }

  /** The clock's reading, as a time in UTC. Given the zone, luxon would apply Node's rules. */
  private local(at: Date): DateTime {
    return DateTime.fromMillis(this.clock.wallTimeAt(at.getTime()), { zone: 'utc', locale: this.language });
  }

  private day(time: DateTime): string {
    const dayNumber = ({ year, month, day }: DateTime) => Date.UTC(year, month - 1, day) / 86_400_000;
    const near = NEAR_DAYS.get(dayNumber(time) - dayNumber(this.now));
    return near ? this.t(`format.${near}`) : this.date(time);
  }

  private date(time: DateTime): string {
    return time.toFormat(this.t(time.year === this.now.year ? 'format.date' : 'format.dateWithYear'));
  }
}
