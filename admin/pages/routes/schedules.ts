import { isDeepStrictEqual } from 'node:util';
import { isStoreJobsError } from '../../../platform/contract/errors.js';
import type { ScheduleInfo } from '../../../platform/contract/schedule-service.js';
import type { EditDetails, ScheduleEdit, ShownSchedule } from '../../actions/schedules.js';
import type { Page } from '../web/page.js';
import { Refusal } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';
import { dataInWords } from '../wording/data-words.js';
import { scheduleInWords } from '../wording/schedule-words.js';
import type { Words } from '../wording/words.js';
import { basisOf, formOf, isEdited, postedForm, readSchedule, viewOf } from './schedule-form.js';
import { schedulableTypes } from './runnable-types.js';
import { preview } from './schedule-preview.js';

/** The schedule that the address names. */
export function scheduleOf(page: Page, { schedules }: Scope): Promise<ShownSchedule> {
  return schedules.get(page.param('schedule'));
}

/** Whether a schedule already is as an edit asks, so that there is nothing to save or to refuse. */
const IS_DONE: Record<ScheduleEdit, (info: ScheduleInfo, details: EditDetails) => boolean> = {
  set: (info, { schedule }) =>
    isDeepStrictEqual(info.schedule, schedule) && !info.ignoredOverride && !info.error,
  reset: (info) => !info.isOverridden && !info.ignoredOverride && !info.error,
  pause: (info, { until }) => info.paused && isDeepStrictEqual(info.pausedUntil, until),
  resume: (info) => !info.paused,
};

/** Makes a form's edit. If someone else has made another since the form was shown, it gives their schedule instead. */
export async function tryEdit(
  page: Page,
  scope: Scope,
  edit: ScheduleEdit,
  info: ScheduleInfo,
  details: EditDetails = {},
) {
  const ifRevision = details.ifRevision ?? page.form.count('revision') ?? info.revision;
  try {
    if (!IS_DONE[edit](info, details)) await scope.schedules.edit(edit, info.id, { ...details, ifRevision });
    return undefined;
  } catch (error) {
    if (!isStoreJobsError(error, 'schedule_changed')) throw error;
    const latest = await scheduleOf(page, scope);
    return IS_DONE[edit](latest, details) ? undefined : latest;
  }
}

/** What tells a schedule apart, under its name: the id that code gave it, or the job of one that has its own name. */
function secondNameOf({ id, jobTypeId, name, label }: ScheduleInfo): string | undefined {
  if (label !== undefined) return label === name ? undefined : name;
  return id === jobTypeId ? undefined : id;
}

function describe(words: Words, info: ShownSchedule) {
  return {
    ...info,
    name: info.label ?? info.name,
    label: secondNameOf(info),
    inWords: scheduleInWords(words, info.schedule),
    defaultInWords: scheduleInWords(words, info.defaultSchedule),
    ignoredInWords: info.ignoredOverride && scheduleInWords(words, info.ignoredOverride),
    // A job that has been deleted, or has expired, has no state.
    hasLastJob: info.lastJobId !== undefined && info.lastState !== undefined,
    canReset: info.isOverridden || info.ignoredOverride !== undefined,
    differs: !isDeepStrictEqual(info.schedule, info.defaultSchedule),
    pausedUntil: info.pausedUntil && words.moment(info.pausedUntil),
    lastSkip:
      info.lastSkippedAt &&
      words.t(`schedule.skip.${info.lastSkipCause}`, { time: words.moment(info.lastSkippedAt) }),
  };
}

/** What the editor shows: the text that came back with a form, if that had been edited, or else what is saved. */
function editorOf({ typed }: Page, info: ScheduleInfo) {
  const saved = formOf(info.schedule);
  if (!typed?.text('kind') || !isEdited(typed)) return { form: saved, basis: basisOf(saved) };
  // The visitor's own reset is no change by someone else.
  const basis =
    typed.text('pressed') === 'reset' ? basisOf(formOf(info.defaultSchedule)) : typed.text('basis');
  return { form: postedForm(typed), basis };
}

async function showSchedule(page: Page, scope: Scope): Promise<void> {
  const info = await scheduleOf(page, scope);
  const { words, typed, errors } = page;
  const { form, basis } = editorOf(page, info);
  const reading = readSchedule(words, form, info);
  const type = info.owner && (await scope.plugins.types()).find(({ id }) => id === info.jobTypeId);
  const model = {
    section: 'schedules',
    title: info.label ?? info.name,
    schedule: describe(words, info),
    url: page.storeUrl(['schedules', info.id]),
    previewUrl: page.storeUrl(['schedules', info.id, 'preview']),
    minIntervalMs: info.minIntervalMs,
    fields: dataInWords(words, info.data, type?.dataSchema),
    // One that has an owner is edited on a page of its own, with its data.
    canEdit: info.editable && info.may.edit && !info.owner,
    canPause: info.editable && info.may.pause,
    ...viewOf(form),
    basis,
    isRefused: reading.field !== undefined && reading.field in errors,
    preview: preview(words, reading, info),
    pause: { date: typed?.text('date'), time: typed?.text('time') },
  };
  page.render('schedule', model);
}

async function listSchedules(page: Page, scope: Scope): Promise<void> {
  const { words } = page;
  const schedules = (await scope.schedules.list()).map((info) => describe(words, info));
  page.render('schedules', {
    section: 'schedules',
    schedules,
    hasActions: schedules.some(({ may }) => may.pause || may.run),
    canAdd: (await schedulableTypes(scope)).length > 0,
  });
}

async function previewSchedule(page: Page, scope: Scope): Promise<void> {
  const info = await scheduleOf(page, scope);
  const form = postedForm(page.form);
  if (!page.isUpdate) return page.reopen(page.storeUrl(['schedules', info.id]), {}, 200);
  const { words } = page;
  page.renderPart('schedule-preview', { preview: preview(words, readSchedule(words, form, info), info) });
}

/** Saves the editor's schedule, unless someone else has saved another since it was opened. */
export async function saveSchedule(page: Page, scope: Scope): Promise<void> {
  const info = await scheduleOf(page, scope);
  if (!info.editable || !info.may.edit) throw new Refusal('forbidden');
  const url = page.storeUrl(['schedules', info.id]);
  const { schedule, field, error } = readSchedule(page.words, postedForm(page.form), info);
  if (schedule === undefined) return page.reopen(url, { [field]: error });

  // A pause changes the revision too, but saving does not undo it, so the schedules themselves are compared.
  const basis = page.form.text('basis');
  const isStale =
    basis !== '' && basis !== basisOf(formOf(info.schedule)) && !IS_DONE.set(info, { schedule });
  const details = basis ? { schedule, ifRevision: info.revision } : { schedule };
  const conflict = isStale ? info : await tryEdit(page, scope, 'set', info, details);
  if (conflict) {
    // The visitor is told, so saving again replaces this schedule, though no later one.
    page.form = page.form.with({ basis: basisOf(formOf(conflict.schedule)) });
    const theirs = scheduleInWords(page.words, conflict.schedule);
    return page.reopen(url, { conflict: page.words.t('editor.conflict', { schedule: theirs }) }, 409);
  }
  page.redirect(page.storeUrl(['schedules']), { name: 'scheduleSaved', values: { name: info.name } });
}

/** The Schedule tab, and its editor. */
export const scheduleRoutes = [
  storeRoute('GET /schedules', 'viewer', listSchedules),
  storeRoute('GET /schedules/:schedule', 'viewer', showSchedule),
  storeRoute('POST /schedules/:schedule', 'admin', saveSchedule),
  storeRoute('POST /schedules/:schedule/preview', 'admin', previewSchedule),
];
