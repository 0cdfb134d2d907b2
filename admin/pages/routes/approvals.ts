import { isStoreJobsError } from '../../../platform/contract/errors.js';
import { labelOf } from '../../actions/jobs.js';
import type { Page } from '../web/page.js';
import { PAGE_SIZE, pagerOf } from '../web/paging.js';
import { Refusal } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';

/** One approval as the `decision` partial takes it, with the comment that was being sent as a login ended. */
export function decisionForm(page: Page, jobId: string, no: number) {
  const { typed } = page;
  const isTyped = typed?.text('job') === jobId && typed.text('step') === String(no);
  return { action: page.storeUrl(['approvals']), jobId, no, comment: isTyped ? typed.text('comment') : '' };
}

/** For steps that a page has named: the job may have gone on, or been retried, since. */
export function undefinedIfNoSuchStep(error: unknown): undefined {
  if (isStoreJobsError(error, 'unknown_step')) return undefined;
  throw error;
}

async function listApprovals(page: Page, scope: Scope): Promise<void> {
  const cursor = page.query.optional('cursor', (text) => /^\d{1,15}-\d{1,9}$/.exec(text)?.[0]);
  const [{ approvals, next }, count] = await Promise.all([
    scope.approvals.list({ cursor, limit: PAGE_SIZE }),
    scope.approvals.count(),
  ]);
  // Deciding may have emptied a later page, which would then say that nothing waits at all.
  if (cursor && approvals.length === 0) return page.redirect(page.storeUrl(['approvals']));
  page.render('approvals', {
    section: 'approvals',
    approvals: approvals.map((each) => ({
      ...each,
      label: labelOf({ name: each.name, id: each.jobId }),
      until: page.words.t('steps.until.givesUp', { time: page.words.moment(each.until) }),
      decision: decisionForm(page, each.jobId, each.no),
    })),
    pager: pagerOf(page.query, { name: 'cursor', next, count }, (query) =>
      page.storeUrl(['approvals'], query),
    ),
  });
}

async function decide(page: Page, scope: Scope): Promise<void> {
  const { form } = page;
  const [id, no, answer] = [
    form.id('job'),
    form.count('step'),
    form.choice('decision', ['approve', 'reject']),
  ];
  if (id === undefined || no === undefined || answer === undefined) throw new Refusal('bad_request');
  const comment = form.text('comment').replaceAll('\r\n', '\n');
  const isDecided = await scope.approvals
    .decide(String(id), no, { approved: answer === 'approve', comment })
    .catch(undefinedIfNoSuchStep);
  page.redirect(
    page.backOr(page.storeUrl(['approvals'])),
    isDecided ? { name: `approval.${answer}`, values: { id } } : { name: 'approval.closed', tone: 'warn' },
  );
}

/** The questions that a store's jobs have asked. */
export const approvalRoutes = [
  storeRoute('GET /approvals', 'viewer', listApprovals),
  storeRoute('POST /approvals', 'admin', decide),
];
