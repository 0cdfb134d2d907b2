import type { ScheduleInfo } from '../../../platform/contract/schedule-service.js';
import { type EditDetails, type ScheduleEdit, ScheduleStopped } from '../../actions/schedules.js';
import type { Notice, Page } from '../web/page.js';
import { Refusal } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';
import { readLaterTime } from '../wording/typed-time.js';
import { isEdited } from './schedule-form.js';
import { saveSchedule, scheduleOf, tryEdit } from './schedules.js';

function goBack(page: Page, info: ScheduleInfo, name: string, tone?: Notice['tone'], caveat?: string): void {
  const also = caveat === undefined ? [] : [{ name: `schedule.caveat.${caveat}` }];
  page.redirect(page.backOr(page.storeUrl(['schedules'])), {
    name,
    tone,
    values: { name: info.label ?? info.name },
    also,
  });
}

/** What a pause has left of the run that was under way before it. */
function caveatOfPause(before: ScheduleInfo, { lastState }: ScheduleInfo): string | undefined {
  if (before.retryAt && lastState === 'failed') return 'retryEnded';
  return lastState && !['succeeded', 'failed', 'cancelled'].includes(lastState) ? 'stillGoing' : undefined;
}

/** Why a schedule that is not paused still does not run. */
function obstacleOf({ stoppedBy, error, served }: ScheduleInfo): string | undefined {
  return stoppedBy ?? (error === undefined ? undefined : 'broken') ?? (served ? undefined : 'unserved');
}

async function apply(
  page: Page,
  scope: Scope,
  edit: ScheduleEdit,
  info: ScheduleInfo,
  details?: EditDetails,
) {
  const conflict = await tryEdit(page, scope, edit, info, details);
  if (conflict) return goBack(page, info, 'scheduleChanged', 'warn');
  // The end of a pause that has been made is no longer text to keep.
  if (details?.until) page.form = page.form.with({ date: '', time: '' });
  const edited = await scheduleOf(page, scope);
  const obstacle = edit === 'resume' ? obstacleOf(edited) : undefined;
  if (obstacle) return goBack(page, info, 'schedule.unpaused', 'warn', obstacle);
  goBack(page, info, `schedule.${edit}`, 'good', edit === 'pause' ? caveatOfPause(info, edited) : undefined);
}

async function pause(page: Page, scope: Scope): Promise<void> {
  const info = await scheduleOf(page, scope);
  if (!info.editable || !info.may.pause) throw new Refusal('forbidden');
  const [date, time] = [page.form.text('date'), page.form.text('time')];
  const hasEnd = page.form.list('date').length > 0 && page.form.text('pressed') !== 'pause';
  const { at: until, errors } = hasEnd ? readLaterTime(page.words, date, time) : {};
  if (errors) return page.reopen(page.storeUrl(['schedules', info.id]), errors);
  await apply(page, scope, 'pause', info, { until });
}

/** All of a schedule's page is one form, so what Enter means is told by which of its parts has been typed into. */
async function enter(page: Page, scope: Scope): Promise<void> {
  if (page.form.text('date') + page.form.text('time') === '') return saveSchedule(page, scope);
  if (!isEdited(page.form)) return pause(page, scope);
  goBack(page, await scheduleOf(page, scope), 'schedule.chooseButton', 'warn');
}

function undoing(edit: 'resume' | 'reset') {
  return async (page: Page, scope: Scope) => {
    const info = await scheduleOf(page, scope);
    // An edit that is already made never reaches the action, and would be reported as done.
    if (!info.may[edit === 'reset' ? 'edit' : 'resume']) throw new Refusal('forbidden');
    await apply(page, scope, edit, info);
  };
}

async function runNow(page: Page, scope: Scope): Promise<void> {
  const info = await scheduleOf(page, scope);
  try {
    const { started, hurried } = await scope.schedules.runNow(info.id);
    if (!started) goBack(page, info, 'schedule.alreadyStarted', 'warn');
    else if (!info.served) goBack(page, info, 'schedule.due', 'warn', 'unserved');
    else goBack(page, info, hurried ? 'schedule.hurried' : 'schedule.trigger');
  } catch (error) {
    if (!(error instanceof ScheduleStopped)) throw error;
    goBack(page, info, `schedule.${error.stoppedBy}`, 'warn');
  }
}

/** What can be done to a schedule besides editing it. */
export const scheduleActionRoutes = [
  storeRoute('POST /schedules/:schedule/pause', 'admin', pause),
  storeRoute('POST /schedules/:schedule/enter', 'admin', enter),
  storeRoute('POST /schedules/:schedule/resume', 'admin', undoing('resume')),
  storeRoute('POST /schedules/:schedule/reset', 'admin', undoing('reset')),
  storeRoute('POST /schedules/:schedule/run', 'admin', runNow),
];
