import type { Count } from '../../../platform/contract/job-list.js';
import { JOB_STATES, type JobState } from '../../../platform/contract/job.js';
import { type JobPage, SearchTimeout } from '../../../platform/queue/job-finder.js';
import { MOST_COUNTED } from '../../actions/reports.js';
import type { Page } from '../web/page.js';
import { PAGE_SIZE, pagerOf } from '../web/paging.js';
import { type Scope, storeRoute } from '../web/route.js';
import { jobRows } from './job-rows.js';
import { type JobSearch, NARROWINGS, PERIODS, readJobSearch } from './job-search.js';
import { stateCounts } from './overview.js';

async function runSearch(
  page: Page,
  scope: Scope,
  search: JobSearch,
  count: boolean,
): Promise<Partial<JobPage> & { error?: string }> {
  const { filter, cursor, error } = search;
  if (error) return { error };
  try {
    return await scope.jobs.find(filter, { cursor, limit: PAGE_SIZE, count });
  } catch (cause) {
    if (!(cause instanceof SearchTimeout)) throw cause;
    return { error: page.words.t('refusal.too_slow.text') };
  }
}

/** How many jobs are in these states, by the counts on the tabs. */
function countOfTabs(tabs: { state: JobState; count: number }[], states: readonly JobState[]): Count {
  const counts = tabs.filter(({ state }) => states.includes(state)).map(({ count }) => count);
  const value = counts.reduce((sum, count) => sum + count, 0);
  return counts.every((count) => count <= MOST_COUNTED)
    ? { value, isExact: true }
    : { value: MOST_COUNTED, isExact: false };
}

async function listJobs(page: Page, scope: Scope): Promise<void> {
  const search = readJobSearch(page.query, page.words);
  const { typed, filter, cursor } = search;
  const isFiltered = Object.entries(typed).some(([name, value]) => name !== 'state' && value);
  const [{ jobs = [], next, count, searchedIn, error }, counts, types] = await Promise.all([
    runSearch(page, scope, search, isFiltered),
    // The counts are of all the store's jobs, and would mislead beside a few of them.
    isFiltered ? undefined : stateCounts(page, scope),
    scope.plugins.types(),
  ]);
  const urlWith = (change: object) => page.storeUrl(['jobs'], { ...typed, ...change });
  // An action may have emptied a later page, which would then say that there are no jobs at all.
  if (cursor && jobs.length === 0 && !error) return page.redirect(urlWith({}));
  const { actions, ids: changeable } = await scope.jobs.actionsOn(jobs);
  // Other pages may hold jobs in states, and of types, that this one lacks.
  const typeIds = typed.type ? [typed.type] : types.map(({ id }) => id);
  const elsewhere = next || cursor ? await scope.jobs.actionsOnTypes(typeIds, filter.states) : [];
  const actionsOnAll = [...new Set([...elsewhere, ...actions])];
  const model = {
    section: 'jobs',
    typed,
    error,
    isFiltered,
    hasDates: Boolean(typed.from || typed.to),
    // Only a list that an index serves is cheap enough to fetch again every few seconds.
    isLive: !isFiltered && cursor === undefined,
    tabs: [{ state: undefined }, ...(counts ?? JOB_STATES.map((state) => ({ state })))].map((tab) => ({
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
    searchWider: searchedIn === 'lookupFields' && urlWith({ in: 'everything' }),
    jobs: jobRows(jobs).map((row) => ({ ...row, isChangeable: changeable.has(row.id) })),
    actions,
    actionsOnAll: actionsOnAll.map((name) => ({
      name,
      // The action reaches as far as this search did, even if the jobs that decided that have gone by then.
      url: page.storeUrl(['matching-jobs', name], { ...typed, in: searchedIn }),
    })),
    pager: pagerOf(
      page.query,
      { name: 'cursor', next, count: counts ? countOfTabs(counts, filter.states) : count },
      urlWith,
    ),
  };
  page.render('jobs', model, error ? 422 : 200);
}

/** A store's jobs. */
export const jobListRoutes = [storeRoute('GET /jobs', 'viewer', listJobs)];
