import { MOST_GROUPED } from '../../actions/reports.js';
import type { Page } from '../web/page.js';
import { type Scope, storeRoute } from '../web/route.js';

async function listFailures(page: Page, { reports }: Scope): Promise<void> {
  const { groups, unshown, isSample } = await reports.failures();
  page.render('failures', { section: 'failures', groups, unshown, sampled: isSample && MOST_GROUPED });
}

/** A store's failed and retrying jobs, by cause. */
export const failureRoutes = [storeRoute('GET /failures', 'viewer', listFailures)];
