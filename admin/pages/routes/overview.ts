import { JOB_STATES } from '../../../platform/contract/job.js';
import { CHART_RANGES, type Concern, isError, MOST_COUNTED } from '../../actions/reports.js';
import type { Page } from '../web/page.js';
import { type Scope, storeRoute } from '../web/route.js';
import { drawChart } from '../wording/chart.js';
import { scheduleInWords } from '../wording/schedule-words.js';

const MOST_UPCOMING = 6;
const MOST_CONCERNS = 5;

function concernUrl(page: Page, { kind, scheduleId, jobId, integrationId }: Concern): string {
  if (kind === 'suspended' || kind === 'outage') return page.storeUrl(['jobs'], { state: 'enqueued' });
  if (integrationId) return page.storeUrl(['integrations', integrationId]);
  if (kind === 'disabled') return page.storeUrl(['plugins']);
  return page.storeUrl(jobId ? ['jobs', jobId] : ['schedules', scheduleId!]);
}

function describeConcern(page: Page, concern: Concern) {
  const { words } = page;
  const { kind, name, since, error } = concern;
  return {
    tone: isError(kind) ? 'bad' : 'warn',
    text: words.t(`health.${kind}`, { name, since: since && words.moment(since) }),
    advice: concern.integrationId && words.t(`health.advice.${kind}`),
    detail: error,
    button: words.t(kind === 'settings' ? 'health.openSettings' : 'health.look'),
    url: concernUrl(page, concern),
  };
}

/** The store's count of jobs in each state, ready to show. */
export async function stateCounts(page: Page, { reports }: Scope) {
  const { words } = page;
  const counts = await reports.counts();
  return JOB_STATES.map((state) => ({
    state,
    count: counts[state],
    text: words.capped(counts[state], MOST_COUNTED),
  }));
}

async function showOverview(page: Page, scope: Scope): Promise<void> {
  const { reports, store } = scope;
  const { words } = page;
  const range = page.query.choice('range', CHART_RANGES) ?? 'day';
  const schedules = await scope.schedules.list();
  const [concerns, counts, runs, soonest, approvals, notUndone] = await Promise.all([
    reports.concerns(store, schedules),
    stateCounts(page, scope),
    reports.runs(range, words.timeZone),
    store.suspended ? [] : reports.soonestJobs(MOST_UPCOMING),
    scope.approvals.count(),
    scope.steps.notUndone(1),
  ]);

  const occurrences = schedules.flatMap(({ id, label, name, schedule, nextRunAt }) => {
    const url = page.storeUrl(['schedules', id]);
    return nextRunAt
      ? [{ name: label ?? name, url, at: nextRunAt.getTime(), note: scheduleInWords(words, schedule) }]
      : [];
  });
  const jobs = soonest.map(({ id, name, at }) => {
    return { name, url: page.storeUrl(['jobs', id]), at, note: words.t('job.number', { id }) };
  });
  const [health, ...otherConcerns] = concerns
    .slice(0, MOST_CONCERNS)
    .map((concern) => describeConcern(page, concern));
  const failed = counts.find(({ state }) => state === 'failed')!;
  page.render('overview', {
    section: 'overview',
    health,
    failedBefore:
      failed.count > 0 && words.t('health.failedBefore', { count: failed.count, shown: failed.text }),
    otherConcerns,
    unshownConcerns: Math.max(concerns.length - MOST_CONCERNS, 0),
    approvals:
      approvals.value > 0 &&
      words.t('approvals.waiting', {
        count: approvals.value,
        shown: `${words.number(approvals.value)}${approvals.isExact ? '' : '+'}`,
      }),
    hasFailedUndos: notUndone.length > 0,
    counts,
    range,
    ranges: CHART_RANGES,
    chart: drawChart(words, runs, range),
    upcoming: [...occurrences, ...jobs].sort((a, b) => a.at - b.at).slice(0, MOST_UPCOMING),
  });
}

/** A store's first page. */
export const overviewRoutes = [storeRoute('GET /', 'viewer', showOverview)];
