import { CronExpressionParser, type CronFieldCollection } from 'cron-parser';
import { ScheduleError } from '../contract/schedule-error.js';
import { show } from './typed-text.js';

const FIELDS = {
  second: { label: 'second', min: 0, max: 59, cycle: 60, words: '' },
  minute: { label: 'minute', min: 0, max: 59, cycle: 60, words: '' },
  hour: { label: 'hour', min: 0, max: 23, cycle: 24, words: '' },
  dayOfMonth: { label: 'day of month', min: 1, max: 31, cycle: 31, words: ', L or LW' },
  month: { label: 'month', min: 1, max: 12, cycle: 12, words: ' or JAN-DEC' },
  dayOfWeek: { label: 'day of week', min: 0, max: 7, cycle: 7, words: ' or MON-SUN' },
};

/** One of the six fields of a cron expression. */
export type CronFieldName = keyof typeof FIELDS;

/** One value that a field matches. */
export interface CronValue {
  /** A number, or a day counted from the month's end: `L`, `LW`, `5L`. */
  readonly value: number | string;
  /** The 2 of `MON#2`, or 0. */
  readonly nth: number;
}

/** Syntax of other cron dialects: hashed values (`H`), the nearest weekday (`15W`), days before the last (`L-3`). */
const OTHER_DIALECTS = /^(?:H(?![A-Z]).*|\d+W|L-\d+W?)$/;

/** Expands a field in clean form to its values, which may repeat. */
export function parseCronField(field: CronFieldName, text: string): CronValue[] {
  // Item by item, because cron-parser refuses lists that overlap (`*/15,30`, `0,7`), which Unix cron takes,
  // and because its errors do not say where the mistake is.
  return [...new Set(text.split(','))].flatMap((item) => {
    checkSupported(field, item);
    const parsed = parseItem(field, item);
    if (!parsed) throw refusal(field, item || text);
    return parsed[field].values.map((value) => ({ value, nth: parsed.dayOfWeek.nthDay }));
  });
}

function parseItem(field: CronFieldName, item: string): CronFieldCollection | undefined {
  if (item === '') return undefined;
  const expression = Object.keys(FIELDS).map((name) => (name === field ? item : '1'));
  try {
    // Without a date, cron-parser reads the host's clock and zone, which takes several times as long as parsing.
    return CronExpressionParser.parse(expression.join(' '), { tz: 'UTC', currentDate: 0 }).fields;
  } catch {
    return undefined;
  }
}

/** Refuses what cron-parser would take, but not run as its author meant. */
function checkSupported(field: CronFieldName, item: string): void {
  const { label, cycle } = FIELDS[field];
  if (OTHER_DIALECTS.test(item)) {
    const value = show(item);
    const message = `"${value}" in the cron ${label} field is not supported. Use a number instead.`;
    throw new ScheduleError('cron_unsupported', { value, field }, message);
  }
  const step = Number(/\/(\d+)$/.exec(item)?.[1] ?? 1);
  if (step < 1 || step > cycle) {
    const value = show(item);
    const message = `The step of "${value}" in the cron ${label} field must be from 1 to ${cycle}. For a longer gap, use an interval, such as every 90 minutes.`;
    throw new ScheduleError('cron_bad_step', { value, field, max: cycle }, message);
  }
}

function refusal(field: CronFieldName, item: string): ScheduleError {
  const { label, min, max, words } = FIELDS[field];
  const value = show(item);
  if (parseItem(field, item.replace(/^(\w+)-(\w+)/, '$2-$1'))) {
    const message = `The range "${value}" in the cron ${label} field runs backwards. Put the lower end first, or split it in two, as in 22-23,0-2.`;
    return new ScheduleError('cron_backwards_range', { value, field }, message);
  }
  const message = `"${value}" does not fit the cron ${label} field, which takes ${min}-${max}${words}.`;
  return new ScheduleError('cron_bad_value', { value, field, min, max }, message);
}
