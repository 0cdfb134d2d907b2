import { DateTime } from 'luxon';
import { tidy } from '../../platform/contract/typed-text.js';

const YEAR_FIRST = /^([1-9]\d{3}) ?[-/.年] ?(\d{1,2}) ?[-/.月] ?(\d{1,2}) ?[日号]?$/;

/** The start of a day typed with its year first. Other orders are not read, because 01/02 can be either. */
export function readDay(typed: string, zone: string): DateTime | undefined {
  const [, year, month, day] = YEAR_FIRST.exec(tidy(typed))?.map(Number) ?? [];
  if (year === undefined || year > 9000) return undefined;
  const start = DateTime.fromObject({ year, month, day }, { zone });
  return start.isValid ? start : undefined;
}
