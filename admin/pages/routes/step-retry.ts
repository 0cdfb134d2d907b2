import type { Page } from '../web/page.js';
import { found, Refusal } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';
import { undefinedIfNoSuchStep } from './approvals.js';
import { ask } from './confirm.js';
import { noticeOf } from './job-notices.js';

async function retryFromStep(page: Page, { steps, jobs }: Scope): Promise<void> {
  const { words, form } = page;
  const [id, no] = [page.param('job'), form.count('step')];
  if (no === undefined) throw new Refusal('bad_request');
  const back = page.storeUrl(['jobs', id]);
  const plan = await steps.planRetry(id, no).then(found).catch(undefinedIfNoSuchStep);
  if (!plan?.applies) return page.redirect(back, { name: 'stepMovedOn', tone: 'warn' });

  if (!form.text('confirmed')) {
    const { job, step, keptWork } = plan;
    const mayHaveEnded = (await jobs.withWorkDone([Number(id)])).length > 0;
    const notes = [
      ...(keptWork > 0 ? [words.t('confirm.retryFrom.repeats', { count: keptWork })] : []),
      ...(mayHaveEnded ? [words.t('job.workDone.unknown')] : []),
    ];
    return ask(page, {
      name: 'retryFrom',
      values: { step },
      back,
      fields: { step: no },
      details: [job],
      notes,
    });
  }
  const tally = await steps.retryCounting(id, no, { repeat: true }).catch(undefinedIfNoSuchStep);
  page.redirect(back, noticeOf('retry', tally));
}

async function retryUndos(page: Page, { steps }: Scope): Promise<void> {
  const { id, undoing } = found(await steps.retryUndos(page.param('job')));
  page.redirect(
    page.storeUrl(['jobs', id]),
    undoing ? { name: 'undosRetried' } : { name: 'stepMovedOn', tone: 'warn' },
  );
}

/** "Retry from here" and "Retry failed undos". */
export const stepRetryRoutes = [
  storeRoute('POST /jobs/:job/retry-undos', 'admin', retryUndos),
  storeRoute('POST /jobs/:job/retry-from', 'admin', retryFromStep),
];
