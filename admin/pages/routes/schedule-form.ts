import { hash } from 'node:crypto';
import { checkSchedule } from '../../../platform/calendar/check-schedule.js';
import { ORDINALS, partsOf } from '../../../platform/calendar/day-of-month.js';
import { WEEKDAYS } from '../../../platform/calendar/weekdays.js';
import type { JobSchedule } from '../../../platform/contract/job-schedule.js';
import { isScheduleError, type ScheduleProblem } from '../../../platform/contract/schedule-error.js';
import type { ScheduleInfo } from '../../../platform/contract/schedule-service.js';
import { isTooFrequent } from '../../../platform/schedules/effective-schedule.js';
import type { Fields } from '../web/fields.js';
import { problemInWords } from '../wording/schedule-words.js';
import type { Words } from '../wording/words.js';

/** The editor's choices, in the order offered. "Every day" is `weekly` with every day ticked. */
export const KINDS = ['interval', 'weekly', 'monthly', 'namedDay', 'cron'] as const;

/** The editor's fields, as typed. Each kind has its own, so that none is lost by trying another. */
export type ScheduleForm = typeof BLANK;

/** A form's schedule, or the field to fix and what to say about it. */
export type Reading =
  | { schedule: JobSchedule; field?: undefined; error?: undefined }
  | { schedule?: undefined; field: keyof ScheduleForm; error: string };

const BLANK = {
  kind: 'interval' as (typeof KINDS)[number],
  every: '15',
  unit: 'minutes',
  days: WEEKDAYS as readonly string[],
  weeklyTime: '09:00',
  everyWeeks: '1',
  from: '',
  day: '1',
  monthlyTime: '09:00',
  ordinal: 'first',
  weekday: 'mon',
  namedDayTime: '09:00',
  expression: '',
  timeZone: '',
};

/** The form that shows a schedule. */
export function formOf(schedule: JobSchedule): ScheduleForm {
  if (schedule.kind === 'interval') return { ...BLANK, every: String(schedule.every), unit: schedule.unit };
  const zoned = { ...BLANK, timeZone: schedule.timeZone ?? '' };
  if (schedule.kind === 'cron') return { ...zoned, kind: 'cron', expression: schedule.expression };
  const { time } = schedule;
  const timed = { ...zoned, weeklyTime: time, monthlyTime: time, namedDayTime: time };
  if (schedule.kind === 'monthly') {
    const { day } = schedule;
    if (typeof day === 'string') return { ...timed, kind: 'namedDay', ...partsOf(day) };
    return { ...timed, kind: 'monthly', day: String(day) };
  }
  if (schedule.kind !== 'weekly') return { ...timed, kind: 'weekly' };
  const { days, everyWeeks = 1, from = '' } = schedule;
  return { ...timed, kind: 'weekly', days, everyWeeks: String(everyWeeks), from };
}

/** What the editor's view needs to draw a form: its text, and its choices. */
export function viewOf(form: ScheduleForm) {
  const choices = (names: readonly string[], chosen: readonly string[]) =>
    names.map((name) => ({ name, chosen: chosen.includes(name) }));
  return {
    form,
    kinds: KINDS,
    units: choices(['seconds', 'minutes', 'hours'], [form.unit]),
    weekdays: choices(WEEKDAYS, form.days),
    ordinals: choices(ORDINALS, [form.ordinal]),
    namedDays: choices([...WEEKDAYS, 'weekday'], [form.weekday]),
  };
}

/** The form as it was sent. */
export function postedForm(fields: Fields): ScheduleForm {
  const texts = Object.fromEntries(Object.keys(BLANK).map((name) => [name, fields.text(name)]));
  const kind = fields.choice('kind', KINDS) ?? 'interval';
  return { ...BLANK, ...texts, kind, days: fields.list('days') };
}

/** Stands for the form as it was opened, to tell later whether the schedule or the text has changed since. */
export function basisOf(form: ScheduleForm): string {
  return hash('sha256', JSON.stringify(form), 'base64url');
}

/** Whether a form that was sent differs from how it was opened. */
export function isEdited(fields: Fields): boolean {
  return basisOf(postedForm(fields)) !== fields.text('basis');
}

function fieldsOf(form: ScheduleForm): object {
  const { kind, everyWeeks, from, timeZone } = form;
  if (kind === 'interval') return { kind, every: form.every, unit: form.unit };
  if (kind === 'weekly') return { kind, days: form.days, time: form.weeklyTime, everyWeeks, from, timeZone };
  if (kind === 'monthly') return { kind, day: form.day, time: form.monthlyTime, timeZone };
  if (kind === 'namedDay') {
    return { kind: 'monthly', day: `${form.ordinal} ${form.weekday}`, time: form.namedDayTime, timeZone };
  }
  return { kind, expression: form.expression, timeZone };
}

function fieldAtFault({ kind }: ScheduleForm, problem?: ScheduleProblem): keyof ScheduleForm {
  if (problem?.startsWith('zone_')) return 'timeZone';
  if (problem?.startsWith('from_')) return 'from';
  if (problem === 'weeks_invalid') return 'everyWeeks';
  if (kind === 'namedDay') return 'namedDayTime';
  if (problem?.startsWith('time_')) return kind === 'weekly' ? 'weeklyTime' : 'monthlyTime';
  return ({ interval: 'every', weekly: 'days', monthly: 'day', cron: 'expression' } as const)[kind];
}

/** Reads the form by the same rules that saving it applies. */
export function readSchedule(
  words: Words,
  form: ScheduleForm,
  current: Pick<ScheduleInfo, 'minIntervalMs'>,
): Reading {
  try {
    const schedule = checkSchedule(fieldsOf(form));
    if (!isTooFrequent(schedule, current)) return { schedule };
    const least = words.duration(current.minIntervalMs);
    return { field: fieldAtFault(form), error: words.t('problem.too_frequent', { least }) };
  } catch (error) {
    if (!isScheduleError(error)) throw error;
    return { field: fieldAtFault(form, error.problem), error: problemInWords(words, error) };
  }
}
