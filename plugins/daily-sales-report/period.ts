import { fromLocalTime, toLocalTime } from 'storejobs';

const DAY_MS = 86_400_000;

/** The date that is some days after another, both written as `2031-01-31`. */
export function addDays(day: string, days: number): string {
  return new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);
}

/** The date on a store's clock at an instant. */
export function dayAt(instant: Date, timeZone: string): string {
  return toLocalTime(instant, timeZone).slice(0, 10);
}

/** When the first day starts and the last one ends. A day is not always 24 hours long: the clocks may change. */
export function instantsOf(
  firstDay: string,
  lastDay: string,
  timeZone: string,
): { from: string; to: string } {
  return {
    from: fromLocalTime(firstDay, timeZone).toISOString(),
    to: fromLocalTime(addDays(lastDay, 1), timeZone).toISOString(),
  };
}
