// AWS and Quartz write some expressions that are also valid here, with another meaning. Their "?" gives them away.
import { createRequire } from 'node:module';
import type Cronstrue from 'cronstrue';
import { ScheduleError } from '../contract/schedule-error.js';
import { show } from './typed-text.js';

const DAYS_FROM_SUNDAY = ['SUN', 'MON', 'TUE', 'WED', 'THU', 'FRI', 'SAT'];
/** A weekday's number in a cron field, as opposed to the 2 of `MON#2` or of the step `/2`. */
const WEEKDAY_NUMBER = /(?<![#/\d])\d+/g;
const YEARS = /^\d{4}[\d,/-]*$/;

/** The clean form of an expression's fields, or `undefined` if they are not valid here. */
type CleanForm = (fields: readonly string[]) => string | undefined;

/** Turns weekday numbers into names as AWS and Quartz count them: 1 is Sunday. A number out of range is "NONE". */
function namesAsInQuartz(field: string): string {
  return field
    .replace(/(?<=^|,)\d(?=\/)/g, '$&-7')
    .replace(WEEKDAY_NUMBER, (number) => DAYS_FROM_SUNDAY[Number(number) - 1] ?? 'NONE');
}

/** Turns weekday numbers into names as Unix cron counts them. 7 stays a number, so that `0-7` is the whole week. */
function namesAsInUnix(field: string): string {
  return field.replace(WEEKDAY_NUMBER, (number) => DAYS_FROM_SUNDAY[Number(number)] ?? number);
}

/** Quotes a cron expression for an error message, with its meaning in English. */
function explained(expression: string): string {
  // cronstrue is loaded on first use, since only error messages need it.
  const cronstrue = createRequire(import.meta.url)('cronstrue') as typeof Cronstrue;
  try {
    return `"${expression}" (${cronstrue.toString(expression, { use24HourTimeFormat: true })})`;
  } catch {
    // cronstrue refuses a few expressions that are valid here.
    return `"${expression}"`;
  }
}

function refuseUnclear(value: string, expression: string | undefined): void {
  // With no valid reading, the usual checks say which field is wrong.
  if (expression === undefined) return;
  const message = `"${value}" has a "?" as in AWS or Quartz, which count fields and weekdays differently. If this is what you mean, type ${explained(expression)}.`;
  throw new ScheduleError('cron_unclear', { value, expression }, message);
}

function refuseAwsOrder(value: string, fields: readonly string[], cleanForm: CleanForm): void {
  const [weekday = '', year = ''] = fields.slice(4);
  const everyYear = cleanForm([...fields.slice(0, 4), namesAsInQuartz(weekday)]);
  if (everyYear !== undefined && YEARS.test(year)) {
    const message = `"${value}" ends with a year, as in AWS, but a schedule cannot be limited to some years. To run it in every year, type ${explained(everyYear)}.`;
    throw new ScheduleError('cron_has_year', { value, expression: everyYear }, message);
  }
  const theirs = year === '*' ? everyYear : undefined;
  const ours = cleanForm(fields);
  if (theirs === undefined || ours === undefined) return refuseUnclear(value, theirs ?? ours);
  const message =
    `"${value}" can be read in two ways. AWS starts with minutes and ends with the year: for that, type ` +
    `${explained(theirs)}. Six fields here start with seconds: for that, type ${explained(ours)}.`;
  throw new ScheduleError('cron_aws_order', { value, theirs, ours }, message);
}

function refuseQuartzWeekday(value: string, fields: readonly string[], cleanForm: CleanForm): void {
  const withWeekdays = (rename: (field: string) => string) =>
    cleanForm([...fields.slice(0, -1), rename(fields.at(-1)!)]);
  const [theirs, ours] = [withWeekdays(namesAsInQuartz), withWeekdays(namesAsInUnix)];
  if (theirs === undefined || ours === undefined) return refuseUnclear(value, theirs ?? ours);
  const message =
    `"${value}" can be read in two ways. In Quartz and AWS, weekday 1 is Sunday: for that, type ` +
    `${explained(theirs)}. In Unix cron, 1 is Monday: for that, type ${explained(ours)}.`;
  throw new ScheduleError('cron_quartz_weekday', { value, theirs, ours }, message);
}

/** Refuses an expression whose fields or weekdays AWS or Quartz read differently. `fields` is `typed`, cleaned. */
export function checkDialect(
  typed: readonly string[],
  fields: readonly string[],
  cleanForm: CleanForm,
): void {
  const marks = typed.flatMap((field, index) => (field === '?' ? [index + 1] : []));
  if (marks.length === 0) return;
  const value = show(typed.join(' '));
  if (typed.length === 6 && marks.length === 1 && (marks[0] === 3 || marks[0] === 5)) {
    refuseAwsOrder(value, fields, cleanForm);
  } else if (typed.at(-3) === '?' && fields.at(-1)!.search(WEEKDAY_NUMBER) >= 0) {
    refuseQuartzWeekday(value, fields, cleanForm);
  }
}
