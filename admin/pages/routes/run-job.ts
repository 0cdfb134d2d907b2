import { toLocalTime } from '../../../platform/calendar/local-time.js';
import { isStoreJobsError } from '../../../platform/contract/errors.js';
import { DataForm, type FormErrors } from '../web/data-form.js';
import type { Page } from '../web/page.js';
import { type Scope, storeRoute } from '../web/route.js';
import { readLaterTime } from '../wording/typed-time.js';
import { holdInWords, runnableType, runnableTypes } from './runnable-types.js';

const DAY_MS = 86_400_000;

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
  const entries = Object.entries(old?.data ?? {});
  const start = entries.filter(([name]) => !secretFields.includes(name));
  return {
    type,
    old,
    isOldGone: again !== undefined && old === undefined,
    lacksSecrets: start.length < entries.length,
    form: new DataForm(page, { ...type, secretFields }, Object.fromEntries(start)),
    url: page.storeUrl(['run', type.id], { again: old?.id }),
  };
}

async function listTypes(page: Page, scope: Scope): Promise<void> {
  page.render('job-types', { section: 'run', about: 'run', path: 'run', types: await runnableTypes(scope) });
}

async function showForm(page: Page, scope: Scope): Promise<void> {
  const { type, form, url, ...ofOld } = await formOf(page, scope);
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
    data: form.view(),
    isLater: typed?.text('when') === 'later',
    date: typed?.text('date') ?? toLocalTime(tomorrow, 'UTC').split('T')[0],
    time: typed?.text('time') ?? '09:00',
  });
}

async function start(page: Page, scope: Scope): Promise<void> {
  const { type, form, url, isOldGone } = await formOf(page, scope);
  const { words } = page;
  if (isOldGone) return page.reopen(url, { form: words.t('run.oldGone') }, 409);
  const isLater = page.form.choice('when', ['now', 'later']) === 'later';
  const later = isLater ? readLaterTime(words, page.form.text('date'), page.form.text('time')) : {};
  const { data, errors: unread } = form.read();
  const errors: FormErrors = { ...unread, ...later.errors };
  if (Object.keys(errors).length > 0) return page.reopen(url, errors);
  try {
    const [id] = await scope.send.job(type.id, data, { runAtLocal: later.local });
    page.redirect(page.storeUrl(['jobs', id!]), {
      name: later.at ? 'run.planned' : 'run.queued',
      values: { name: type.name, time: later.at && words.format(later.at, 'full') },
    });
  } catch (error) {
    const isFull = isStoreJobsError(error, 'backlog_full');
    page.reopen(url, isFull ? { form: words.t('run.backlogFull') } : form.errorsOf(error));
  }
}

/** "Run a job", and "Run again with changes". */
export const runJobRoutes = [
  storeRoute('GET /run', 'admin', listTypes),
  storeRoute('GET /run/:type', 'admin', showForm),
  storeRoute('POST /run/:type', 'admin', start),
];
