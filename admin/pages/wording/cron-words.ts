import cronstrue from 'cronstrue/i18n.js';
import type { CronFieldName, CronValue } from '../../../platform/calendar/cron-field.js';
import { parseCron } from '../../../platform/calendar/cron-text.js';
import { WEEKDAYS } from '../../../platform/calendar/weekdays.js';
import type { Words } from './words.js';

type Cron = ReturnType<typeof parseCron>;

const CYCLES: Partial<Record<CronFieldName, number>> = { second: 60, minute: 60, hour: 24 };

const ascending = (numbers: number[]) => [...new Set(numbers)].sort((a, b) => a - b);
const numbersOf = (values: readonly CronValue[]) =>
  ascending(values.flatMap(({ value, nth }) => (typeof value === 'number' && nth === 0 ? [value] : [])));

/**
 * A field with its misleading steps spelt out as lists. A step starts again in each hour, day, month or year, so a step
 * of 45 minutes is not "every 45 minutes". And "every 3 months" does not say which.
 */
function spelt({ text, values }: Cron, field: CronFieldName): string {
  if (!text[field].includes('/')) return text[field];
  const cycle = CYCLES[field];
  if (cycle !== undefined) {
    const [, start, step] = /^(\*|\d+)\/(\d+)$/.exec(text[field]) ?? [];
    const isEven = cycle % Number(step) === 0 && (start === '*' || Number(start) < Number(step));
    if (isEven || /^\d+-\d+\/\d+$/.test(text[field])) return text[field];
  }
  const numbers = numbersOf(values[field]).map((value) => (field === 'dayOfWeek' ? value % 7 : value));
  return [...ascending(numbers), ...text[field].split(',').filter((item) => /^\d*LW?$|#/.test(item))].join();
}

function describe(words: Words, ...fields: string[]): string {
  const locale = words.language.replace('-', '_');
  return cronstrue.toString(fields.join(' '), { locale, use24HourTimeFormat: true });
}

function timeInWords(words: Words, cron: Cron): string {
  const [second, minute, hour] = [spelt(cron, 'second'), spelt(cron, 'minute'), spelt(cron, 'hour')];
  const isOnceAnHour = /^\d+ \d+$/.test(`${second} ${minute}`);
  if (isOnceAnHour || !/^[\d,]+$/.test(hour) || (second === '0' && minute === '*' && !hour.includes(',')))
    return describe(words, second, minute, hour, '* * *');
  // cronstrue would say "Every 15 minutes, at 05:00 and 10:00".
  const hours = numbersOf(cron.values.hour).map((each) => `${String(each).padStart(2, '0')}:00`);
  const minutes = describe(words, second, minute, '* * * *');
  return words.t('cron.inHours', { minutes, hours: words.list(hours), count: hours.length });
}

function datesInWords(words: Words, values: readonly CronValue[]): string {
  const days = numbersOf(values).map(String);
  const fromEnd = new Set(values.flatMap(({ value }) => (typeof value === 'string' ? [value] : [])));
  const numbered =
    days.length > 0 ? [words.t('cron.days', { days: words.list(days), count: days.length })] : [];
  return words.list([...numbered, ...[...fromEnd].map((name) => words.t(`cron.${name}`))]);
}

function weekdaysInWords(words: Words, values: readonly CronValue[]): string {
  const nameOf = (day: number) => words.t(`weekday.${WEEKDAYS[(day + 6) % 7]}`);
  const weekly = ascending(numbersOf(values).map((day) => day || 7)).map(nameOf);
  const monthly = values.flatMap(({ value, nth }) => {
    const weekday = nameOf(Number.parseInt(String(value)));
    if (typeof value === 'string') return words.t('cron.lastWeekday', { weekday });
    return nth === 0 ? [] : words.t('cron.nthWeekday', { weekday, nth: words.t(`cron.nth.${nth}`) });
  });
  const either = (items: string[]) => words.list(items, 'disjunction');
  return either([
    ...(weekly.length > 0 ? [words.t('cron.weekday', { weekday: either(weekly) })] : []),
    ...monthly,
  ]);
}

/** What cronstrue adds to a time for these fields, such as ", only in March". */
function limitsInWords(words: Words, ...dayFields: string[]): string {
  return describe(words, '* *', ...dayFields).slice(describe(words, '* * * * *').length);
}

function parsedInWords(words: Words, cron: Cron): string {
  const { text, values } = cron;
  const time = timeInWords(words, cron);
  const month = spelt(cron, 'month');
  const hasBothDays = text.dayOfMonth !== '*' && text.dayOfWeek !== '*';
  // cronstrue joins the two day fields with "and", and cannot read LW in a list.
  if (!hasBothDays && !/,LW|LW,/.test(text.dayOfMonth))
    return time + limitsInWords(words, spelt(cron, 'dayOfMonth'), month, spelt(cron, 'dayOfWeek'));
  const dates = datesInWords(words, values.dayOfMonth);
  const days = hasBothDays
    ? words.t('cron.eitherDay', { time, dates, weekdays: weekdaysInWords(words, values.dayOfWeek) })
    : words.t('cron.onDates', { time, dates });
  return days + limitsInWords(words, '*', month, '*');
}

/** A cron expression as it runs here. One that cannot be put in words is given as it is. */
export function cronInWords(words: Words, expression: string): string {
  try {
    return parsedInWords(words, parseCron(expression));
  } catch {
    return expression;
  }
}
