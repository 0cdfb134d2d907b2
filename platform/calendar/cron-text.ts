import { ScheduleError } from '../contract/schedule-error.js';
import { checkDialect } from './cron-dialects.js';
import { type CronFieldName, type CronValue, parseCronField } from './cron-field.js';
import { isBlank, show, tidy } from './typed-text.js';

const MAX_LENGTH = 500;

const MACROS: ReadonlyMap<string, string> = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@weekdays', '0 0 * * 1-5'],
  ['@weekends', '0 0 * * 0,6'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@hourly', '0 * * * *'],
  ['@minutely', '* * * * *'],
  ['@secondly', '* * * * * *'],
]);

const LONG_NAMES = new RegExp(
  'MONDAY|TUES(DAY)?|WEDNESDAY|THUR(SDAY|S)?|FRIDAY|SATURDAY|SUNDAY|' +
    'JANUARY|FEBRUARY|MARCH|APRIL|JUNE|JULY|AUGUST|SEPT(EMBER)?|OCTOBER|NOVEMBER|DECEMBER',
  'g',
);

const LONGEST_MONTHS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** A valid cron expression. */
interface Cron {
  /** The clean form: six fields, or five if it runs at second 0 only. */
  readonly expression: string;
  /** The clean text of each field. */
  readonly text: Readonly<Record<CronFieldName, string>>;
  /** What each field matches. */
  readonly values: Readonly<Record<CronFieldName, readonly CronValue[]>>;
}

/** Reads a cron expression as people type it. Refuses one that is unclear or could never run. */
export function parseCron(input: unknown): Cron {
  const typed = splitFields(input);
  const fields = typed.map(cleanField);
  checkDialect(typed, fields, cleanFormIfValid);
  return parseFields(fields);
}

function cleanFormIfValid(fields: readonly string[]): string | undefined {
  try {
    return parseFields(fields).expression;
  } catch {
    return undefined;
  }
}

function parseFields(fiveOrSix: readonly string[]): Cron {
  const fields = fiveOrSix.length === 5 ? ['0', ...fiveOrSix] : fiveOrSix;
  const [second = '', minute = '', hour = '', dayOfMonth = '', month = '', dayOfWeek = ''] = fields;

  const cron: Cron = {
    expression: fields.slice(second === '0' ? 1 : 0).join(' '),
    text: { second, minute, hour, dayOfMonth, month, dayOfWeek },
    values: {
      second: parseCronField('second', second),
      minute: parseCronField('minute', minute),
      hour: parseCronField('hour', hour),
      dayOfMonth: parseCronField('dayOfMonth', dayOfMonth),
      month: parseCronField('month', month),
      dayOfWeek: parseCronField('dayOfWeek', dayOfWeek),
    },
  };
  checkDateExists(cron);
  return cron;
}

function splitFields(input: unknown): string[] {
  if (typeof input !== 'string' || isBlank(input)) {
    const message = 'Enter a cron expression, such as "0 9 * * MON-FRI" for 09:00 on weekdays.';
    throw new ScheduleError('cron_missing', {}, message);
  }
  if (input.length > MAX_LENGTH) {
    const message = `A cron expression can have at most ${MAX_LENGTH} characters. Shorten its lists with ranges or steps.`;
    throw new ScheduleError('cron_too_long', { max: MAX_LENGTH }, message);
  }
  // Spaces beside a comma or around a dash do not separate fields. `0 -1` stays apart, to be refused.
  const text = tidy(input)
    .replace(/ ?[,、] ?/g, ',')
    .replace(/[\p{Pd}−]/gu, '-')
    .replaceAll(' - ', '-');
  const fields = (text.startsWith('@') ? expandMacro(text) : text).split(' ');

  const count = fields.length;
  const expected =
    'A cron expression has 5 fields (minute, hour, day of month, month, day of week), or 6 with seconds first.';
  if (count < 5) {
    throw new ScheduleError('cron_too_few_fields', { count }, `${expected} This one has only ${count}.`);
  }
  if (count > 6) {
    const message = `${expected} This one has ${count}: leave out any year, time zone or command.`;
    throw new ScheduleError('cron_too_many_fields', { count }, message);
  }
  return fields;
}

function expandMacro(text: string): string {
  const expression = MACROS.get(text.toLowerCase());
  if (expression) return expression;
  const value = show(text);
  const message = `"${value}" is not supported. The cron shortcuts are ${[...MACROS.keys()].join(', ')}.`;
  throw new ScheduleError('cron_unknown_macro', { value }, message);
}

function cleanField(field: string): string {
  return field
    .toUpperCase()
    .replace(LONG_NAMES, (name) => name.slice(0, 3))
    .replace(/(?<!\d)0+(?=\d)/g, '')
    .replaceAll('?', '*')
    .replace(/^\*\/1$/, '*');
}

function checkDateExists({ expression, text, values }: Cron): void {
  // With a weekday given, the schedule runs on it in every month, whatever the day of the month says.
  if (text.dayOfWeek !== '*') return;

  const longest = Math.max(...values.month.map(({ value }) => LONGEST_MONTHS[Number(value) - 1]!));
  if (values.dayOfMonth.some(({ value }) => typeof value === 'string' || value <= longest)) return;

  const value = show(expression);
  const message = `"${value}" would never run: month ${text.month} has no day ${text.dayOfMonth}. For the last day of a month, use L.`;
  throw new ScheduleError('cron_never_runs', { value }, message);
}
