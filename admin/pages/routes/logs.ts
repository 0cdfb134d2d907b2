import { EVENT_TYPES } from '../../../platform/contract/event-log.js';
import type { Page } from '../web/page.js';
import { pageById } from '../web/paging.js';
import { type Scope, storeRoute } from '../web/route.js';
import { changeInWords } from '../wording/audit-words.js';
import { jobUrls } from './job-rows.js';

async function showEventLog(page: Page, scope: Scope): Promise<void> {
  const level = page.query.choice('level', EVENT_TYPES);
  const { rows, pager } = await pageById(
    page.query,
    (range) => scope.reports.eventLog({ ...range, eventType: level }),
    () => scope.counts.eventLog(level),
    (query) => page.storeUrl(['log'], { level, ...query }),
  );
  const urlOf = await jobUrls(
    page,
    scope,
    rows.flatMap(({ jobId }) => jobId ?? []),
  );
  page.render('log', {
    section: 'log',
    lines: rows.map((line) => ({
      ...line,
      job: line.jobId && { name: `#${line.jobId}`, url: urlOf(line.jobId) },
    })),
    pager,
    level,
    levels: EVENT_TYPES,
    isLive: !level && !pager.first,
  });
}

async function showAuditTrail(page: Page, { reports, counts }: Scope): Promise<void> {
  const showsNames = page.access!.role !== 'viewer';
  const { rows, pager } = await pageById(
    page.query,
    (range) => reports.auditTrail(range),
    counts.auditTrail,
    (query) => page.storeUrl(['audit'], query),
  );
  const entries = rows.map((entry) => ({ ...entry, ...changeInWords(page.words, entry) }));
  page.render('audit', { section: 'audit', entries, pager, showsNames });
}

/** What jobs have written, and what people have changed. */
export const logRoutes = [
  storeRoute('GET /log', 'viewer', showEventLog),
  storeRoute('GET /audit', 'viewer', showAuditTrail),
];
