import { JOB_STATES } from '../../../platform/contract/job.js';
import { type JobPage, SearchTimeout } from '../../../platform/queue/job-finder.js';
import { actionsFor } from '../../actions/jobs.js';
import type { Page } from '../web/page.js';
import { PAGE_SIZE } from '../web/paging.js';
import { type Scope, storeRoute } from '../web/route.js';
import { jobRows } from './job-rows.js';
import { type JobSearch, NARROWINGS, PERIODS, readJobSearch } from './job-search.js';
import { stateCounts } from './overview.js';

async function runSearch(
  page: Page,
  scope: Scope,
  search: JobSearch,
): Promise<Partial<JobPage> & { error?: string }> {
  const { filter, cursor, error } = search;
  if (error) return { error };
  try {
    return await scope.jobs.find(filter, { cursor, limit: PAGE_SIZE });
  } catch (cause) {
    if (!(cause instanceof SearchTimeout)) throw cause;
    return { error: page.words.t('refusal.too_slow.text') };
  }
}

async function listJobs(page: Page, scope: Scope): Promise<void> {
  const search = readJobSearch(page.query, page.words);
  const { typed, filter, cursor } = search;
  const isFiltered = Object.entries(typed).some(([name, value]) => name !== 'state' && value);
  const [{ jobs = [], next, error }, counts, types] = await Promise.all([
    runSearch(page, scope, search),
    // The counts are of all the store's jobs, and would mislead beside a few of them.
    isFiltered ? JOB_STATES.map((state) => ({ state })) : stateCounts(page, scope),
    scope.plugins.types(),
  ]);
  const urlWith = (change: object) => page.storeUrl(['jobs'], { ...typed, ...change });
  const model = {
    section: 'jobs',
    typed,
    error,
    isFiltered,
    hasDates: Boolean(typed.from || typed.to),
    // Only a list that an index serves is cheap enough to fetch again every few seconds.
    isLive: !isFiltered && cursor === undefined,
    tabs: [{ state: undefined }, ...counts].map((tab) => ({
      ...tab,
      url: urlWith({ state: tab.state, cause: undefined }),
      isCurrent: tab.state === typed.state,
    })),
    inAnyState: typed.state && urlWith({ state: undefined, cause: undefined }),
    types: types.map(({ id, name }) => ({ id, name, chosen: id === typed.type })),
    periods: PERIODS.map((name) => ({ name, chosen: name === typed.period })),
    narrowings: NARROWINGS.filter((name) => typed[name]).map((name) => ({
      name,
      value: typed[name],
      url: urlWith({ [name]: undefined }),
    })),
    jobs: jobRows(jobs, filter.search),
    actions: actionsFor(jobs.map((job) => job.state)),
    // Other pages may hold jobs in states that this one lacks.
    actionsOnAll: actionsFor(next || cursor ? filter.states : jobs.map((job) => job.state)).map((name) => ({
      name,
      url: page.storeUrl(['matching-jobs', name], typed),
    })),
    pager: { first: cursor && urlWith({}), next: next && urlWith({ cursor: next }) },
  };
  page.render('jobs', model, error ? 422 : 200);
}

/** A store's jobs. */
export const jobListRoutes = [storeRoute('GET /jobs', 'viewer', listJobs)];
