import { partsOf } from '../../../platform/calendar/day-of-month.js';
import type { JobSchedule } from '../../../platform/contract/job-schedule.js';
import type { ScheduleError } from '../../../platform/contract/schedule-error.js';
import { cronInWords } from './cron-words.js';
import type { Words } from './words.js';

const WORKING_DAYS = 'mon,tue,wed,thu,fri';
/** From this day on, some months are too short. */
const FIRST_UNCERTAIN_DAY = 29;

function weeklyInWords(words: Words, schedule: Extract<JobSchedule, { kind: 'weekly' }>): string {
  const { days, time, everyWeeks = 1 } = schedule;
  const names = words.list(days.map((day) => words.t(`weekday.${day}`)));
  if (everyWeeks === 2 && days.length === 1) return words.t('every.otherWeek', { days: names, time });
  if (everyWeeks > 1) return words.t('every.fewWeeks', { weeks: everyWeeks, days: names, time });
  if (days.length === 7) return words.t('every.day', { time });
  if (days.join() === WORKING_DAYS) return words.t('every.workingDay', { time });
  return words.t('every.week', { days: names, time });
}

function withoutZone(words: Words, schedule: JobSchedule): string {
  switch (schedule.kind) {
    case 'interval':
      return words.t(`every.${schedule.unit}`, { count: schedule.every });
    case 'daily':
      return words.t('every.day', { time: schedule.time });
    case 'weekly': {
      const text = weeklyInWords(words, schedule);
      return schedule.from ? words.t('every.fromWeek', { text, date: words.wallDate(schedule.from) }) : text;
    }
    case 'monthly': {
      const { day, time } = schedule;
      if (typeof day === 'string') {
        const { ordinal, weekday } = partsOf(day);
        const names = { ordinal: words.t(`ordinal.${ordinal}`), weekday: words.t(`weekday.${weekday}`) };
        return words.t('every.namedDay', { ...names, time });
      }
      if (day === 31) return words.t('every.monthEnd', { time });
      return words.t(day >= FIRST_UNCERTAIN_DAY ? 'every.monthOrEnd' : 'every.month', { day, time });
    }
    case 'cron':
      return cronInWords(words, schedule.expression);
    default:
      return words.t('schedule.unreadable');
  }
}

/** A schedule as a person would say it: "Every Monday and Thursday at 09:30". */
export function scheduleInWords(words: Words, schedule: JobSchedule): string {
  const text = withoutZone(words, schedule);
  const zone = schedule.kind === 'interval' ? undefined : schedule.timeZone;
  return zone === undefined ? text : words.t('every.inZone', { text, zone });
}

/** What is wrong with a schedule, and how to fix it. */
export function problemInWords(words: Words, { problem, details }: ScheduleError): string {
  const { field, unit, expression, theirs, ours } = details;
  const meaningOf = (cron: unknown) => (typeof cron === 'string' ? cronInWords(words, cron) : undefined);
  return words.t(`problem.${problem}`, {
    ...details,
    field: field && words.t(`cronField.${field}`),
    unit: unit && words.t(`editor.${unit}`),
    meaning: meaningOf(expression),
    theirMeaning: meaningOf(theirs),
    ourMeaning: meaningOf(ours),
  });
}
