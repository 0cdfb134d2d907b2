import type { Batch } from '../../../platform/contract/batch.js';
import { listBatches, relativesOfBatch } from '../../../platform/workflows/batches.js';
import type { Page } from '../web/page.js';
import { pageById } from '../web/paging.js';
import { found } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';
import { askFirst } from './confirm.js';
import { RELATIVES_SHOWN, rowsOfJobs } from './job-rows.js';

function describe({ words }: Page, batch: Batch) {
  const { id, name = words.t('batch.unnamed'), total, pending, progress } = batch;
  return {
    ...batch,
    name,
    label: `${name} #${id}`,
    progressInWords: words.t('batch.progress', { done: total - pending, total }),
    percent: Math.floor(progress * 100),
  };
}

async function batchOf(page: Page, { services }: Scope) {
  return describe(page, found(await services.jobs.getBatch(page.param('batch'))));
}

async function showBatches(page: Page, { database, store }: Scope): Promise<void> {
  const { rows, pager } = await pageById(
    page.query.id('before'),
    (range) => listBatches(database, store.id, range),
    (query) => page.storeUrl(['batches'], query),
  );
  page.render('batches', { section: 'batches', batches: rows.map((batch) => describe(page, batch)), pager });
}

async function showBatch(page: Page, scope: Scope): Promise<void> {
  const batch = await batchOf(page, scope);
  const relatives = await relativesOfBatch(scope.database, scope.store.id, batch.id, RELATIVES_SHOWN);
  page.render('batch', {
    section: 'batches',
    title: batch.name,
    batch,
    counts: (['succeeded', 'failed', 'cancelled'] as const).map((state) => ({ state, count: batch[state] })),
    members: await rowsOfJobs(scope, relatives.members),
    nextJobs: await rowsOfJobs(scope, relatives.nextJobs),
    nextBatches: relatives.nextBatches.map((next) => describe(page, next)),
  });
}

async function cancelBatch(page: Page, scope: Scope): Promise<void> {
  const { id, label, state, pending } = await batchOf(page, scope);
  const back = page.storeUrl(['batches', id]);
  if (askFirst(page, 'cancelBatch', { name: label }, back)) return;
  if (!(await scope.services.jobs.cancelBatch(id)))
    return page.redirect(back, { name: 'batchEnded', tone: 'warn' });
  await scope.record({ action: 'batch.cancel', subject: label, before: { state }, after: { jobs: pending } });
  page.redirect(back, { name: 'batchCancelled' });
}

async function retryBatch(page: Page, scope: Scope): Promise<void> {
  const { id, label, state } = await batchOf(page, scope);
  const back = page.storeUrl(['batches', id]);
  const count = await scope.services.jobs.retryBatch(id);
  if (count === 0) return page.redirect(back, { name: 'jobs.none', tone: 'warn' });
  await scope.record({ action: 'batch.retry', subject: label, before: { state }, after: { jobs: count } });
  page.redirect(back, { name: 'jobs.retry', values: { count } });
}

/** A store's batches. */
export const batchRoutes = [
  storeRoute('GET /batches', 'viewer', showBatches),
  storeRoute('GET /batches/:batch', 'viewer', showBatch),
  storeRoute('POST /batches/:batch/cancel', 'admin', cancelBatch),
  storeRoute('POST /batches/:batch/retry', 'admin', retryBatch),
];
