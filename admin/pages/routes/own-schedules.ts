import { JobSchedule } from '../../../platform/calendar/job-schedule.js';
import { isStoreJobsError } from '../../../platform/contract/errors.js';
import { isLabel } from '../../../platform/support/text.js';
import { isSchedulable, LONGEST_LABEL } from '../../actions/own-schedules.js';
import type { ShownSchedule } from '../../actions/schedules.js';
import { DataForm, type FormErrors } from '../web/data-form.js';
import type { Page } from '../web/page.js';
import { Refusal } from '../web/refusal.js';
import { type Route, type Scope, storeRoute } from '../web/route.js';
import { askFirst } from './confirm.js';
import { holdInWords, runnableType, schedulableTypes } from './runnable-types.js';
import { formOf, postedForm, readSchedule, type ScheduleForm, viewOf } from './schedule-form.js';
import { preview } from './schedule-preview.js';
import { scheduleOf } from './schedules.js';

const HOUR_MS = 3_600_000;
const FIRST_OFFERED = JobSchedule.weekly(['mon'], '09:00');

type Editor = Awaited<ReturnType<typeof editorOf>>;
type Handler = (page: Page, scope: Scope, editor: Editor) => void | Promise<void>;

/** What the form is about: a schedule that has an owner, or else a new one of the type that the address names. */
async function editorOf(page: Page, scope: Scope, old: ShownSchedule | undefined) {
  const type = await runnableType(scope, old?.jobTypeId ?? page.param('type'));
  if (!isSchedulable(type) || old?.may.edit === false) throw new Refusal('forbidden');
  const path = old ? ['schedules', old.id, 'edit'] : ['new-schedule', type.id];
  return {
    old,
    type,
    bounds: old ?? scope.schedules.own.boundsOfNew(type),
    dataForm: new DataForm(page, type, old && (await scope.editableData(old))),
    url: page.storeUrl(path),
    previewUrl: page.storeUrl([...path, 'preview']),
  };
}

function sayItIsCodes(page: Page, { id }: ShownSchedule): void {
  page.redirect(page.storeUrl(['schedules', id]), { name: 'schedule.notOwn', tone: 'warn' });
}

async function chooseType(page: Page, scope: Scope): Promise<void> {
  const [title, types] = [page.words.t('ownSchedule.add'), await schedulableTypes(scope)];
  page.render('job-types', {
    section: 'schedules',
    title,
    about: 'newSchedule',
    path: 'new-schedule',
    types,
  });
}

/** Says so before anything is typed, if one more would be refused. */
async function limitInWords({ words }: Page, { schedules }: Scope, { old, type }: Editor) {
  if (old) return undefined;
  const { own } = schedules;
  const count = (await schedules.list()).filter(({ owner }) => owner === own.ownerOfNew(type)).length;
  return count >= own.most ? words.t('ownSchedule.tooMany', { most: own.most }) : undefined;
}

/** The editor as it opens. An interval that the visitor has not chosen yet starts at one that is allowed. */
function openedForm({ old, bounds }: Editor): ScheduleForm {
  const form = formOf(old?.schedule ?? FIRST_OFFERED);
  const hours = Math.max(Math.ceil(bounds.minIntervalMs / HOUR_MS), 1);
  return form.kind === 'interval' ? form : { ...form, every: String(hours), unit: 'hours' };
}

const show: Handler = async (page, scope, editor) => {
  const { old, type, bounds, dataForm, url, previewUrl } = editor;
  const { words, typed, errors } = page;
  const form = typed ? postedForm(typed) : openedForm(editor);
  const reading = readSchedule(words, form, bounds);
  page.render('own-schedule', {
    section: 'schedules',
    title: words.t(old ? 'ownSchedule.editOf' : 'ownSchedule.addOf', { name: old?.label ?? type.name }),
    description: type.description,
    back: old
      ? { url: page.storeUrl(['schedules', old.id]), text: old.label }
      : { url: page.storeUrl(['new-schedule']), text: words.t('ownSchedule.add') },
    hold: (!errors['form'] && (await limitInWords(page, scope, editor))) || holdInWords(page, type),
    url,
    previewUrl,
    minIntervalMs: bounds.minIntervalMs,
    schedule: { revision: typed?.text('revision') ?? old?.revision },
    own: { label: typed?.text('label') ?? old?.label ?? type.name, data: dataForm.view() },
    ...viewOf(form),
    isRefused: reading.field !== undefined && reading.field in errors,
    preview: preview(words, reading, old),
  });
};

const showPreview: Handler = (page, _scope, { old, bounds, url }) => {
  if (!page.isUpdate) return page.reopen(url, {}, 200);
  const reading = readSchedule(page.words, postedForm(page.form), bounds);
  page.renderPart('schedule-preview', { preview: preview(page.words, reading, old) });
};

function readOwnSchedule({ words, form }: Page, { type, bounds, dataForm }: Editor) {
  const { data, errors } = dataForm.read();
  const { schedule, field, error } = readSchedule(words, postedForm(form), bounds);
  if (field) errors[field] = error;
  const typedLabel = form.text('label').trim();
  const label = typedLabel === type.name ? '' : typedLabel;
  if (label !== '' && !isLabel(label, LONGEST_LABEL))
    errors['label'] = words.t('schemaForm.maxLength', { limit: LONGEST_LABEL });
  return { details: { label, schedule, data }, errors };
}

const save: Handler = async (page, scope, editor) => {
  const { old, type, dataForm, url } = editor;
  const { own } = scope.schedules;
  const { details, errors } = readOwnSchedule(page, editor);
  if (Object.keys(errors).length > 0) return page.reopen(url, errors);
  const refuse = (name: string): FormErrors => ({
    form: page.words.t(`ownSchedule.${name}`, { most: own.most }),
  });
  try {
    const { id, label } = await (old
      ? own.change(old.id, { ...details, ifRevision: page.form.count('revision') })
      : own.add(type.id, details));
    const notice = { name: old ? 'scheduleSaved' : 'schedule.add', values: { name: label } };
    page.redirect(page.storeUrl(['schedules', id]), notice);
  } catch (error) {
    if (isStoreJobsError(error, 'too_many_schedules')) return page.reopen(url, refuse('tooMany'), 409);
    if (!isStoreJobsError(error, 'schedule_changed')) return page.reopen(url, dataForm.errorsOf(error));
    // The visitor is told, so saving again replaces this revision, though no later one.
    page.form = page.form.with({ revision: String((await scheduleOf(page, scope)).revision) });
    page.reopen(url, refuse('conflict'), 409);
  }
};

async function remove(page: Page, scope: Scope): Promise<void> {
  const info = await scheduleOf(page, scope);
  if (!info.owner) return sayItIsCodes(page, info);
  if (!info.may.remove) throw new Refusal('forbidden');
  const values = { name: info.label };
  if (askFirst(page, 'removeSchedule', values, page.storeUrl(['schedules', info.id]))) return;
  await scope.schedules.own.remove(info.id);
  page.redirect(page.storeUrl(['schedules']), { name: 'schedule.remove', values });
}

/** One handler, for both a new schedule and one that is being edited. */
function addingAndEditing(method: 'GET' | 'POST', ending: string, handle: Handler): Route[] {
  return [
    storeRoute(`${method} /new-schedule/:type${ending}`, 'admin', async (page, scope) =>
      handle(page, scope, await editorOf(page, scope, undefined)),
    ),
    storeRoute(`${method} /schedules/:schedule/edit${ending}`, 'admin', async (page, scope) => {
      const old = await scheduleOf(page, scope);
      return old.owner ? handle(page, scope, await editorOf(page, scope, old)) : sayItIsCodes(page, old);
    }),
  ];
}

/** Adding, editing and removing a store's own schedules. */
export const ownScheduleRoutes = [
  storeRoute('GET /new-schedule', 'admin', chooseType),
  ...addingAndEditing('GET', '', show),
  ...addingAndEditing('POST', '', save),
  ...addingAndEditing('POST', '/preview', showPreview),
  storeRoute('POST /schedules/:schedule/remove', 'admin', remove),
];
