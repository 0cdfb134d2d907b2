import type { Count, JobPage, JobSummary } from '../contract/job-list.js';
import type { Database } from '../database/database.js';
import type { JobFilter } from './job-conditions.js';
import { latestOf, positionAfter, summaryOf } from './job-pages.js';
import { cursorOf, positionOf } from './job-position.js';
import { JobSearch, type Paging } from './job-search.js';
import { countRows, listJobs, SearchTimeout } from './list-jobs.js';
import { isBlankSearch } from './search-text.js';

export type { JobFilter, JobPage, JobSummary };
export { SearchTimeout };

const MOST_COUNTED = 10_000;
/** Each job that a search finds has to be read and checked. */
const MOST_COUNTED_IN_A_SEARCH = 1000;

/** Which page of jobs to give, and with what. */
export interface PageRequest {
  cursor?: string | undefined;
  limit: number;
  /** False leaves out the jobs' data and errors. */
  details?: boolean;
  /** True also counts the jobs on all pages. */
  count?: boolean | undefined;
}

/** A filter's jobs, a page at a time or as a number. */
interface Listing {
  page(paging: Paging): Promise<JobPage>;
  count(page: JobPage): Promise<Count>;
}

function plainListing(database: Database, tenantId: string, whole: JobFilter): Listing {
  const { search: _search, searchIn: _searchIn, ...filter } = whole;
  return {
    async page({ after, limit, details }) {
      const listed = await listJobs(database, tenantId, { filter, after, limit: limit + 1, details });
      const rows = latestOf(listed, limit);
      const next = listed.length > limit ? cursorOf(positionAfter(rows, after)) : undefined;
      return { jobs: rows.map((row) => summaryOf(row)), next };
    },
    async count() {
      const found = await countRows(database, tenantId, filter, MOST_COUNTED + 1);
      return { value: Math.min(found, MOST_COUNTED), isExact: found <= MOST_COUNTED };
    },
  };
}

function searchListing(search: JobSearch): Listing {
  return {
    page: (paging) => search.page(paging),
    async count({ searchedIn: scope }) {
      const { jobs, next } = await search.page({
        after: { scope },
        limit: MOST_COUNTED_IN_A_SEARCH,
        details: false,
      });
      return { value: jobs.length, isExact: next === undefined };
    },
  };
}

/** One page of a store's jobs, the latest first. `jobs.list` and every list in the admin come from this. */
export async function findJobs(
  database: Database,
  tenantId: string,
  filter: JobFilter,
  { cursor = '', limit, details = true, count = false }: PageRequest,
): Promise<JobPage> {
  const after = positionOf(cursor);
  const listing = isBlankSearch(filter.search ?? '')
    ? plainListing(database, tenantId, filter)
    : searchListing(await JobSearch.begin(database, tenantId, filter));
  const page = await listing.page({ after, limit, details });
  if (!count) return page;

  const value = page.jobs.length;
  if (cursor === '' && page.next === undefined) return { ...page, count: { value, isExact: true } };
  try {
    return { ...page, count: await listing.count(page) };
  } catch (error) {
    if (!(error instanceof SearchTimeout)) throw error;
    // The page is worth more than its count, and there are jobs before or after it.
    return { ...page, count: { value, isExact: false } };
  }
}
