/** The length of a day on a clock that never changes. */
export const DAY_MS = 86_400_000;

/** What a schedule needs to know of a date. */
export interface CalendarDay {
  /** The days since 1 January 1970. */
  readonly number: number;
  /** 1 to 12. */
  readonly month: number;
  /** 1 to 31. */
  readonly dayOfMonth: number;
  /** 0 (Sunday) to 6. */
  readonly weekday: number;
  /** The days left in the month after this one. */
  readonly daysLeft: number;
}

/** Describes the date that is `day` days after 1 January 1970. */
export function calendarDay(day: number): CalendarDay {
  const date = new Date(day * DAY_MS);
  const month = date.getUTCMonth() + 1;
  const lastDay = Date.UTC(date.getUTCFullYear(), month, 0) / DAY_MS;
  return {
    number: day,
    month,
    dayOfMonth: date.getUTCDate(),
    weekday: date.getUTCDay(),
    daysLeft: lastDay - day,
  };
}
