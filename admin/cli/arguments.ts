import { InvalidArgumentError } from 'commander';
import { checkSchedule } from '../../platform/calendar/check-schedule.js';
import { checkWallTime } from '../../platform/calendar/local-time.js';
import { show, tidy, tidyWord } from '../../platform/calendar/typed-text.js';
import type { Dictionary } from '../../platform/contract/dictionary.js';
import type { JobSchedule } from '../../platform/contract/job-schedule.js';
import { checkInstant } from '../../platform/support/checks.js';
import { mistake } from './outcome.js';

const UNITS = [
  { pattern: /^(ms|milliseconds?)$/, ms: 1 },
  { pattern: /^(s|secs?|seconds?)$/, ms: 1000 },
  { pattern: /^(m|mins?|minutes?)$/, ms: 60_000 },
  { pattern: /^(h|hrs?|hours?)$/, ms: 3_600_000 },
  { pattern: /^(d|days?)$/, ms: 86_400_000 },
];
const DURATION_PART = /(\d+(?:\.\d+)?) ?([a-z]+) ?/g;
const WEEKLY =
  /^(weekly|every (\S+) weeks?|every other(?! day )) (?:on )?(\D+?) (?:at )?(\d.*|noon|midnight)$/i;
const MONTHLY_BY_NAME =
  /^monthly (?:on )?(?:the )?(?!on |the )(last|\w+[ -](?!at )[a-z]+) (?:at )?(\d.*|noon|midnight)$/i;
const MONTHLY_BY_DATE = /^monthly (?:on )?(?:the )?(\d+)(?:st|nd|rd|th)? (?:at )?(.+)$/i;

/** The ways to write a schedule. */
export const SCHEDULE_FORMS = [
  'every 5 minutes',
  'daily 04:00',
  'weekly mon,thu 09:30',
  'every 2 weeks fri 09:30 from 2031-01-31',
  'monthly 1 06:00',
  'monthly first mon 06:00',
  'monthly last weekday 17:00',
  "cron '0 4 * * *'",
].join(', ');

/** A parser of whole numbers within bounds, for commander. */
export function integerFrom(min: number, max: number, subject = 'It'): (text: string) => number {
  return (text) => {
    const number = /^[+-]?\d+$/.test(tidy(text)) ? Number(tidy(text)) : NaN;
    if (number >= min && number <= max) return number;
    throw new InvalidArgumentError(`${subject} is a whole number from ${min} to ${max}.`);
  };
}

/** Collects the values of an option that may be repeated, for commander. */
export const repeated = (value: string, earlier: string[] | undefined) => [...(earlier ?? []), value];

function millisecondsIn(typed: string): number {
  const text = tidyWord(typed);
  if (text === '' || text.replace(DURATION_PART, '') !== '') return NaN;
  const unitMs = (unit: string) => UNITS.find(({ pattern }) => pattern.test(unit))?.ms ?? NaN;
  const parts = [...text.matchAll(DURATION_PART)].map(([, count, unit]) => Number(count) * unitMs(unit!));
  return Math.round(parts.reduce((sum, part) => sum + part));
}

/** Milliseconds from `90s`, `15 minutes` or `1h30m`. A bare number could be in any unit, and is refused. */
export function parseDuration(text: string): number {
  const ms = millisecondsIn(text);
  if (Number.isFinite(ms)) return ms;
  throw new InvalidArgumentError('Give a number and its unit, such as 90s, 15m, 1h30m or 2d.');
}

/** A time with its offset. */
export function parseInstant(text: string): Date {
  try {
    return new Date(checkInstant('time', text));
  } catch {
    throw new InvalidArgumentError('Give a date, a time and an offset, such as 2030-01-31T09:00+01:00.');
  }
}

/** A time on a store's clock. */
export function parseLocalTime(text: string): string {
  try {
    checkWallTime('time', text);
    return text;
  } catch {
    throw new InvalidArgumentError('Give a date and a time with no offset, such as 2030-01-31T09:00.');
  }
}

/** Data from `key=value` arguments. Messages leave values out, since they may be secret. */
export function parsePairs(pairs: readonly string[]): Dictionary {
  const fields = new Map<string, string>();
  for (const [index, pair] of pairs.entries()) {
    const at = pair.indexOf('=');
    const name = pair.slice(0, Math.max(at, 0)).trim();
    if (name === '') {
      throw mistake(
        `Argument ${index + 1} of the data is not key=value. Put quotes around a name or a value that ` +
          'has spaces. For JSON, use --file.',
      );
    }
    if (fields.has(name)) throw mistake(`"${show(name)}" is given twice. Give each key once.`);
    fields.set(name, pair.slice(at + 1));
  }
  return Object.fromEntries(fields);
}

/** Reads `weekly fri 09:30`, `every 2 weeks fri 09:30` or `every other fri 09:30`, each with any `from` after it. */
function weeklyFields(text: string): object | undefined {
  const [, start = text, from] = /^(.+?),? from (.+)$/i.exec(text) ?? [];
  const [, repeat, count, days, time] = WEEKLY.exec(start) ?? [];
  if (repeat === undefined || days === undefined) return undefined;
  const everyWeeks = /other/i.test(repeat) ? 2 : count;
  return { kind: 'weekly', days: days.split(/ and |[, ]+/i), time, everyWeeks, from };
}

function scheduleFields(text: string): object | undefined {
  const after = (pattern: RegExp) => pattern.exec(text)?.slice(1);
  const [time] = after(/^(?:daily|every day) (?:at )?(.+)$/i) ?? [];
  if (time) return { kind: 'daily', time };

  const [span = ''] = after(/^every (.+)$/i) ?? [];
  const ms = millisecondsIn(/^\d/.test(span) ? span : `1 ${span}`);
  if (Number.isFinite(ms)) return { kind: 'interval', every: ms / 1000, unit: 'seconds' };

  const weekly = weeklyFields(text);
  if (weekly) return weekly;

  const monthly = after(MONTHLY_BY_NAME) ?? after(MONTHLY_BY_DATE);
  if (monthly) return { kind: 'monthly', day: monthly[0], time: monthly[1] };

  const [expression] = after(/^cron (.+)$/i) ?? after(/^([\d*@].*)$/) ?? [];
  return expression === undefined ? undefined : { kind: 'cron', expression };
}

/** A schedule from one of {@link SCHEDULE_FORMS}. */
export function parseSchedule(text: string, timeZone?: string): JobSchedule {
  const fields = scheduleFields(tidy(text));
  if (fields) return checkSchedule({ ...fields, timeZone });
  throw mistake(`"${show(text)}" is not a schedule. Write it as one of: ${SCHEDULE_FORMS}.`);
}

/** A schedule as {@link parseSchedule} reads it, without its zone. */
export function scheduleText(schedule: JobSchedule): string {
  switch (schedule.kind) {
    case 'interval':
      return `every ${schedule.every === 1 ? schedule.unit.slice(0, -1) : `${schedule.every} ${schedule.unit}`}`;
    case 'daily':
      return `daily ${schedule.time}`;
    case 'weekly': {
      const { everyWeeks, days, time, from } = schedule;
      const repeat = everyWeeks ? `every ${everyWeeks} weeks` : 'weekly';
      return `${repeat} ${days.join()} ${time}${from ? ` from ${from}` : ''}`;
    }
    case 'monthly':
      return `monthly ${schedule.day} ${schedule.time}`;
    case 'cron':
      return `cron ${schedule.expression}`;
    default:
      return 'unreadable';
  }
}
