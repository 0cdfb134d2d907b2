import { DAY_MS } from '../../../platform/calendar/calendar-day.js';
import { toLocalTime } from '../../../platform/calendar/local-time.js';
import { isStoreJobsError } from '../../../platform/contract/errors.js';
import { DataForm, type FormErrors } from '../web/data-form.js';
import { FileForm } from '../web/file-form.js';
import type { Page } from '../web/page.js';
import { type Scope, storeRoute, takingFiles } from '../web/route.js';
import { fileRefusalInWords } from '../wording/file-words.js';
import { readLaterTime } from '../wording/typed-time.js';
import { holdInWords, runnableType, runnableTypes } from './runnable-types.js';

/**
 * The form for the type that the address names, which starts from the job that `again` names if that is still there.
 * The old job's secrets stay behind, or changing an address in its data could send them to anyone.
 */
async function formOf(page: Page, scope: Scope) {
  const type = await runnableType(scope, page.param('type'));
  const again = page.query.text('again') || undefined;
  const job = again === undefined ? undefined : await scope.jobs.get(again);
  const old = job?.jobTypeId === type.id ? job : undefined;
  const secretFields = [...type.secretFields, ...(old?.eventSecretFields ?? [])];
  const { data = {}, leftOut = [] } = old ? await scope.editableData(old) : {};
  const entries = Object.entries(data);
  const start = entries.filter(([name]) => !secretFields.includes(name));
  return {
    type,
    old,
    isOldGone: again !== undefined && old === undefined,
    lacksSecrets: start.length < entries.length,
    form: new DataForm(page, type, { data: Object.fromEntries(start), leftOut }),
    fileForm: new FileForm(page, type.files, old?.files),
    url: page.storeUrl(['run', type.id], { again: old?.id }),
  };
}

async function listTypes(page: Page, scope: Scope): Promise<void> {
  page.render('job-types', { section: 'run', about: 'run', path: 'run', types: await runnableTypes(scope) });
}

async function showForm(page: Page, scope: Scope): Promise<void> {
  const { type, form, fileForm, url, ...ofOld } = await formOf(page, scope);
  const { typed, words } = page;
  const tomorrow = new Date(words.clock.wallTimeAt(Date.now()) + DAY_MS);
  page.render('run-job', {
    ...ofOld,
    section: 'run',
    title: type.name,
    description: type.description,
    hold: holdInWords(page, type),
    url,
    path: page.storeUrl(['run', type.id]),
    oldError: ofOld.old?.state === 'failed' && ofOld.old.error,
    files: fileForm.inputs(),
    data: form.view(),
    isLater: typed?.text('when') === 'later',
    date: typed?.text('date') ?? toLocalTime(tomorrow, 'UTC').split('T')[0],
    time: typed?.text('time') ?? '09:00',
  });
}

/** Why a job with nothing wrong in its form was not stored, if that is known. */
function refusalInWords(page: Page, error: unknown): string | undefined {
  if (isStoreJobsError(error, 'backlog_full')) return page.words.t('run.backlogFull');
  if (isStoreJobsError(error, 'unknown_file')) return page.words.t('run.oldGone');
  return isStoreJobsError(error, 'storage_full') ? fileRefusalInWords(page, error) : undefined;
}

async function start(page: Page, scope: Scope): Promise<void> {
  const { type, old, form, fileForm, url, isOldGone } = await formOf(page, scope);
  const { words } = page;
  function refuse(errors: FormErrors, status?: number): void {
    fileForm.noteLost();
    page.reopen(url, errors, status);
  }
  if (isOldGone) return refuse({ form: words.t('run.oldGone') }, 409);
  const isLater = page.form.choice('when', ['now', 'later']) === 'later';
  const later = isLater ? readLaterTime(words, page.form.text('date'), page.form.text('time')) : {};
  const { data, errors: unread } = form.read();
  const { files, errors: unsent } = fileForm.read(old ? await scope.files.givenTo(old.id) : {});
  const errors = { ...unsent, ...unread, ...later.errors };
  if (Object.keys(errors).length > 0) return refuse(errors);
  try {
    const [id] = await scope.send.job(type.id, data, { runAtLocal: later.local, files });
    page.redirect(page.storeUrl(['jobs', id!]), {
      name: later.at ? 'run.planned' : 'run.queued',
      values: { name: type.name, time: later.at && words.format(later.at, 'full') },
    });
  } catch (error) {
    const whole = refusalInWords(page, error);
    refuse(whole === undefined ? form.errorsOf(error) : { form: whole });
  }
}

/** "Run a job", and "Run again with changes". */
export const runJobRoutes = [
  storeRoute('GET /run', 'admin', listTypes),
  storeRoute('GET /run/:type', 'admin', showForm),
  takingFiles(storeRoute('POST /run/:type', 'admin', start), (page, scope) =>
    runnableType(scope, page.param('type')),
  ),
];
