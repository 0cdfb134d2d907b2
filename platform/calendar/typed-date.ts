import { tidy } from './typed-text.js';

const YEAR_FIRST = /^([1-9]\d{3}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,2}) ?[日号]?$/;

/**
 * The wall time at which a day starts, typed with its year first. Other orders are not read, because 01/02 can be
 * either.
 */
export function readDay(typed: string): number | undefined {
  const [, year, month = 0, day] = YEAR_FIRST.exec(tidy(typed))?.map(Number) ?? [];
  if (year === undefined || year > 9000) return undefined;
  const start = new Date(Date.UTC(year, month - 1, day));
  // Date.UTC takes 30 February for a day in March.
  return start.getUTCMonth() === month - 1 ? start.getTime() : undefined;
}
