import { checkTimeOfDay } from '../../../platform/calendar/time-of-day.js';
import { isStoreJobsError } from '../../../platform/contract/errors.js';
import { isScheduleError } from '../../../platform/contract/schedule-error.js';
import type { IfUnchanged, ScheduleInfo } from '../../../platform/contract/schedule-service.js';
import { scheduleChange, type ScheduleEdit } from '../../actions/schedule-change.js';
import type { Notice, Page } from '../web/page.js';
import { Refusal } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';
import { problemInWords } from '../wording/schedule-words.js';
import { readDay } from '../wording/typed-date.js';
import type { Words } from '../wording/words.js';
import { scheduleOf, showSchedule } from './schedules.js';

interface Edit {
  name: ScheduleEdit;
  /** Whether the schedule is already as asked, as it is after a double click. */
  isDone: (info: ScheduleInfo) => boolean;
  make: (options: IfUnchanged) => Promise<ScheduleInfo>;
}

function goBack(page: Page, info: ScheduleInfo, name: string, tone?: Notice['tone']): void {
  page.redirect(page.backOr(page.storeUrl(['schedules'])), { name, tone, values: { name: info.name } });
}

async function apply(page: Page, scope: Scope, info: ScheduleInfo, edit: Edit): Promise<void> {
  try {
    if (!edit.isDone(info)) {
      const edited = await edit.make({ ifRevision: page.form.count('revision') ?? info.revision });
      await scope.record(scheduleChange(edit.name, info, edited));
    }
  } catch (error) {
    if (!isStoreJobsError(error, 'schedule_changed')) throw error;
    if (!edit.isDone(await scheduleOf(page, scope))) return goBack(page, info, 'scheduleChanged', 'warn');
  }
  goBack(page, info, `schedule.${edit.name}`);
}

function readPauseEnd(words: Words, date: string, time: string): { until?: Date; errors?: object } {
  const day = readDay(date);
  if (day === undefined) return { errors: { date: words.t('problem.date_unreadable') } };
  try {
    const [hour = 0, minute = 0] = checkTimeOfDay(time.trim() || '00:00')
      .split(':')
      .map(Number);
    const until = new Date(words.clock.firstInstantOf(day + (hour * 60 + minute) * 60_000));
    return until > new Date() ? { until } : { errors: { date: words.t('problem.date_past') } };
  } catch (error) {
    if (!isScheduleError(error)) throw error;
    return { errors: { time: problemInWords(words, error) } };
  }
}

async function pause(page: Page, scope: Scope): Promise<void> {
  const info = await scheduleOf(page, scope);
  if (!info.editable) throw new Refusal('forbidden');
  const [date, time] = [page.form.text('date'), page.form.text('time')];
  const { until, errors } = page.form.list('date').length > 0 ? readPauseEnd(page.words, date, time) : {};
  if (errors) return showSchedule(page, info, { pause: { date, time, errors } }, 422);
  await apply(page, scope, info, {
    name: 'pause',
    isDone: ({ paused, pausedUntil }) => paused && pausedUntil?.getTime() === until?.getTime(),
    make: (options) => scope.services.schedules.pause(info.id, { ...options, until }),
  });
}

async function resume(page: Page, scope: Scope): Promise<void> {
  const info = await scheduleOf(page, scope);
  await apply(page, scope, info, {
    name: 'resume',
    isDone: ({ paused }) => !paused,
    make: (options) => scope.services.schedules.resume(info.id, options),
  });
}

async function reset(page: Page, scope: Scope): Promise<void> {
  const info = await scheduleOf(page, scope);
  await apply(page, scope, info, {
    name: 'reset',
    isDone: ({ isOverridden, ignoredOverride, error }) => !isOverridden && !ignoredOverride && !error,
    make: (options) => scope.services.schedules.reset(info.id, options),
  });
}

async function runNow(page: Page, scope: Scope): Promise<void> {
  const info = await scheduleOf(page, scope);
  if (info.stoppedBy) return goBack(page, info, `schedule.${info.stoppedBy}`, 'warn');
  const ifTriggers = page.form.count('triggers') ?? info.triggers;
  await scope.services.schedules.trigger(info.id, { ifTriggers });
  const { triggers } = await scheduleOf(page, scope);
  if (triggers === info.triggers) return goBack(page, info, 'schedule.alreadyStarted', 'warn');
  await scope.record({ action: 'schedule.trigger', subject: info.name });
  goBack(page, info, 'schedule.trigger');
}

/** What can be done to a schedule besides editing it. */
export const scheduleActionRoutes = [
  storeRoute('POST /schedules/:schedule/pause', 'admin', pause),
  storeRoute('POST /schedules/:schedule/resume', 'admin', resume),
  storeRoute('POST /schedules/:schedule/reset', 'admin', reset),
  storeRoute('POST /schedules/:schedule/run', 'admin', runNow),
];
