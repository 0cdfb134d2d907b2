import { ScheduleError } from '../contract/schedule-error.js';
import { isBlank, show, tidyWord } from './typed-text.js';

/** The first and last hour, on the 24-hour clock, that a word beside a time can stand for. */
const PARTS_OF_DAY: ReadonlyMap<string, readonly [number, number]> = new Map([
  ['am', [0, 11]],
  ['pm', [12, 23]],
  ['凌晨', [0, 6]],
  ['早上', [1, 11]],
  ['上午', [0, 11]],
  ['中午', [11, 14]],
  ['下午', [12, 23]],
  ['晚上', [17, 23]],
]);

const PART_OF_DAY = new RegExp([...PARTS_OF_DAY.keys()].map((word) => `^${word}|${word}$`).join('|'));
const SEPARATED = /^(?<hour>\d{1,2})(?::(?<minute>\d{1,2})(?::(?<second>\d\d))?)?$/;
const RUN_TOGETHER = /^(?<hour>\d{1,2})(?<minute>\d\d)$/;

/** Reads a time of day as people type it (`9:30`, `09.30`, `9:30 pm`, `下午3点半`) and gives `HH:MM`. */
export function checkTimeOfDay(input: unknown): string {
  if (isBlank(input)) {
    throw new ScheduleError('time_missing', {}, 'Enter a time of day, such as 09:30.');
  }
  const text = tidyWord(input)
    .replace(/([ap])\.? ?m\.?/, '$1m')
    .replace(/^(12(:00)? ?)?noon$/, '12:00')
    .replace(/^(12(:00)? ?)?midnight$/, '00:00');
  const partOfDay = PART_OF_DAY.exec(text)?.[0];
  const clock = withColons(text.replace(PART_OF_DAY, '').trim());
  const typed = (SEPARATED.exec(clock) ?? RUN_TOGETHER.exec(clock))?.groups;
  if (!typed) {
    throw refusal('time_unreadable', input, 'is not a time of day. Write it like 09:30 or 9:30 pm.');
  }

  const typedHour = Number(typed.hour);
  const { minute = '00', second = '00' } = typed;
  if (typedHour > 23 || Number(minute) > 59) {
    throw refusal('time_impossible', input, 'is not on the clock. Times go from 00:00 (midnight) to 23:59.');
  }
  if (second !== '00') {
    throw refusal('time_has_seconds', input, 'has seconds. Give hours and minutes only, such as 09:30.');
  }

  const hour = partOfDay === undefined ? typedHour : hourIn(partOfDay, typedHour);
  // "9" may be morning or evening, and "9.5" may be 9:05, 9:30 or 9:50.
  const isBareHour = partOfDay === undefined && /^([1-9]|1[0-2])$/.test(clock);
  if (hour === undefined || isBareHour || minute.length === 1) {
    const advice = 'can be read in more than one way. Use the 24-hour clock, such as 09:05 or 21:30.';
    throw refusal('time_ambiguous', input, advice);
  }
  return `${String(hour).padStart(2, '0')}:${minute}`;
}

function withColons(clock: string): string {
  return clock
    .replace(/ ?[点點时時] ?(\d) ?分$/, ':0$1')
    .replace(/ ?[点點]半$/, ':30')
    .replace(/ ?[h点點时時][整钟鐘]?$/, ':00')
    .replace(/ ?[:.。h点點时時] ?/g, ':')
    .replace(/ ?分$/, '');
}

function hourIn(partOfDay: string, typedHour: number): number | undefined {
  // Software writes 上午12:30 for half past midnight; people say it for half past noon.
  if (partOfDay === '上午' && typedHour === 12) return undefined;

  const [first, last] = PARTS_OF_DAY.get(partOfDay)!;
  const isOnTheDial = typedHour >= 1 && typedHour <= 12;
  const readings = isOnTheDial ? [typedHour % 12, (typedHour % 12) + 12] : [typedHour];
  return readings.find((hour) => hour >= first && hour <= last);
}

function refusal(
  problem: 'time_unreadable' | 'time_impossible' | 'time_has_seconds' | 'time_ambiguous',
  input: unknown,
  advice: string,
): ScheduleError {
  const value = show(input);
  return new ScheduleError(problem, { value }, `"${value}" ${advice}`);
}
