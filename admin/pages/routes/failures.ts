import { MOST_GROUPED } from '../../actions/reports.js';
import type { Page } from '../web/page.js';
import { type Scope, storeRoute } from '../web/route.js';
import { RELATIVES_SHOWN, rowsOfJobs } from './job-rows.js';

async function listFailures(page: Page, scope: Scope): Promise<void> {
  const { reports, jobs, steps } = scope;
  const notUndone = await steps.notUndone(RELATIVES_SHOWN + 1);
  const { groups, unshown, isSample } = await reports.failures();
  const rows = await Promise.all(
    groups.map(async (group) => ({
      ...group,
      actions: group.failed > 0 ? await jobs.actionsOnTypes([group.jobTypeId], ['failed']) : [],
    })),
  );
  const hasActions = rows.some(({ actions }) => actions.length > 0);
  page.render('failures', {
    section: 'failures',
    groups: rows,
    hasActions,
    notUndone: (await rowsOfJobs(scope, notUndone)).reverse(),
    hasMoreNotUndone: notUndone.length > RELATIVES_SHOWN,
    unshown,
    sampled: isSample && MOST_GROUPED,
  });
}

/** A store's failed and retrying jobs, by cause. */
export const failureRoutes = [storeRoute('GET /failures', 'viewer', listFailures)];
