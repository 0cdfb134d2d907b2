import type { Batch } from '../../../platform/contract/batch.js';
import { labelOf } from '../../actions/jobs.js';
import type { Page } from '../web/page.js';
import { pageById } from '../web/paging.js';
import { found, Refusal } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';
import { ask } from './confirm.js';
import { noticeOf } from './job-notices.js';
import { RELATIVES_SHOWN, rowsOfJobs } from './job-rows.js';
import { originsOf } from './origins.js';

function describe({ words }: Page, batch: Batch) {
  const { id, name = words.t('batch.unnamed'), total, pending, progress } = batch;
  return {
    ...batch,
    name,
    label: labelOf({ name, id }),
    progressInWords: words.t('batch.progress', { done: total - pending, total }),
    percent: Math.floor(progress * 100),
  };
}

async function batchOf(page: Page, { batches }: Scope) {
  return describe(page, found(await batches.get(page.param('batch'))));
}

async function showBatches(page: Page, { batches, counts }: Scope): Promise<void> {
  const { rows, pager } = await pageById(
    page.query,
    (range) => batches.list(range),
    counts.batches,
    (query) => page.storeUrl(['batches'], query),
  );
  page.render('batches', { section: 'batches', batches: rows.map((batch) => describe(page, batch)), pager });
}

async function showBatch(page: Page, scope: Scope): Promise<void> {
  const batch = await batchOf(page, scope);
  const relatives = await scope.batches.relatives(batch.id, RELATIVES_SHOWN);
  const may = await scope.batches.rightsOver(batch);
  page.render('batch', {
    section: 'batches',
    title: batch.name,
    batch,
    canRetry: may.retry && batch.failed > 0,
    canCancel: may.cancel && batch.finishedAt === undefined,
    origins: await originsOf(page, scope, batch),
    counts: (['succeeded', 'failed', 'cancelled'] as const).map((state) => ({ state, count: batch[state] })),
    members: await rowsOfJobs(scope, relatives.members),
    nextJobs: await rowsOfJobs(scope, relatives.nextJobs),
    nextBatches: relatives.nextBatches.map((next) => describe(page, next)),
  });
}

async function cancelBatch(page: Page, scope: Scope): Promise<void> {
  const batch = await batchOf(page, scope);
  const back = page.storeUrl(['batches', batch.id]);
  if (!page.form.text('confirmed')) {
    if (!(await scope.batches.rightsOver(batch)).cancel) throw new Refusal('forbidden');
    const dependants = await scope.batches.dependants(batch);
    return ask(page, { name: 'cancelBatch', values: { name: batch.label }, back, dependants });
  }
  const tally = await scope.batches.change('cancel', batch);
  if (tally === undefined) return page.redirect(back, { name: 'batchEnded', tone: 'warn' });
  page.redirect(back, tally.stopping > 0 ? noticeOf('cancel', tally) : { name: 'batchCancelled' });
}

async function retryBatch(page: Page, scope: Scope): Promise<void> {
  const batch = await batchOf(page, scope);
  const tally = await scope.batches.change('retry', batch);
  page.redirect(page.storeUrl(['batches', batch.id]), noticeOf('retry', tally));
}

/** A store's batches. */
export const batchRoutes = [
  storeRoute('GET /batches', 'viewer', showBatches),
  storeRoute('GET /batches/:batch', 'viewer', showBatch),
  storeRoute('POST /batches/:batch/cancel', 'admin', cancelBatch),
  storeRoute('POST /batches/:batch/retry', 'admin', retryBatch),
];
