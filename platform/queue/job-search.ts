import type { JobPage, JobSummary, SearchScope } from '../contract/job-list.js';
import { JOB_STATES } from '../contract/job.js';
import type { Database } from '../database/database.js';
import type { JobFilter, RowFilter } from './job-conditions.js';
import { matchEverything, type Matches, matchLookups } from './job-matches.js';
import { latestOf, positionAfter, summaryOf } from './job-pages.js';
import { cursorOf, type JobPosition } from './job-position.js';
import { listJobs, SEARCH_TIMEOUT_SECONDS, SearchTimeout, tenantNumber } from './list-jobs.js';
import { lookupCandidates } from './lookups.js';
import { lookupHash, SearchText } from './search-text.js';

/** With more jobs than this to check, it is quicker to read through the store's jobs until the page is full. */
const MOST_CANDIDATES = 5000;
const JOBS_PER_CHECK = 100;
const MOST_JOBS_PER_ROUND = 5000;

/** One way to find a search's jobs: a filter that puts jobs forward, and the check that decides. */
interface Method {
  filter: Pick<RowFilter, 'ids' | 'mayMatch'>;
  check(ids: number[]): Promise<Matches> | Matches;
}

/** Which part of a list to read. Without `details`, jobs come without their data and errors. */
export interface Paging {
  after: JobPosition;
  limit: number;
  details: boolean;
}

/** One search of one store's jobs. */
export class JobSearch {
  private readonly text: SearchText;
  private readonly filter: RowFilter;
  private readonly askedScope: SearchScope | undefined;
  private readonly endsAt = performance.now() + SEARCH_TIMEOUT_SECONDS * 1000;
  private lookups: Promise<Method> | undefined;

  private constructor(
    private readonly database: Database,
    private readonly tenantId: string,
    private readonly tenant: number,
    { search, searchIn, ...filter }: JobFilter,
  ) {
    this.text = new SearchText(search!);
    this.filter = filter;
    this.askedScope = searchIn;
  }

  /** The filter must have a search. */
  static async begin(database: Database, tenantId: string, filter: JobFilter): Promise<JobSearch> {
    // No store has a negative number, so an unknown store has no jobs.
    return new JobSearch(database, tenantId, (await tenantNumber(database, tenantId)) ?? -1, filter);
  }

  async page({ after, ...paging }: Paging): Promise<JobPage & { searchedIn: SearchScope }> {
    const scope = after.scope ?? this.askedScope ?? (await this.usualScope());
    const method = scope === 'lookupFields' ? await this.byLookups() : this.byEverything();
    const page = await this.read(method, this.filter, { ...paging, after: { ...after, scope } });
    return { ...page, searchedIn: scope };
  }

  /**
   * Of the filter, only the types have a say. Otherwise an action on the failed ones among a list's jobs could find none
   * by their lookup fields, and go on to jobs that the list did not show.
   */
  private async usualScope(): Promise<SearchScope> {
    const method = await this.byLookups();
    const anyJob = { states: JOB_STATES, jobTypeId: this.filter.jobTypeId, hidden: this.filter.hidden };
    const found =
      method.filter.ids ?? (await this.read(method, anyJob, { after: {}, limit: 1, details: false })).jobs;
    return found.length > 0 ? 'lookupFields' : 'everything';
  }

  private byEverything(): Method {
    const { database, tenant, text } = this;
    return {
      filter: { mayMatch: { text, scope: 'everything' } },
      check: (ids) => matchEverything(database, tenant, text, ids),
    };
  }

  /** Gives the same jobs whether or not the index can be used. */
  private byLookups(): Promise<Method> {
    const { database, tenant, text } = this;
    const check = (ids: number[]) => matchLookups(database, tenant, text, ids, this.filter);
    const choose = async (): Promise<Method> => {
      const hash = lookupHash(tenant, text.tidied);
      const candidates = await database.call(lookupCandidates, { tenant, hash, most: MOST_CANDIDATES });
      if (candidates === null) return { filter: { mayMatch: { text, scope: 'lookupFields' } }, check };
      const matches = await check(candidates);
      return { filter: { ids: [...matches.keys()] }, check: () => matches };
    };
    return (this.lookups ??= choose());
  }

  /** Reads on, in ever larger rounds, until it has a page and knows whether any job follows it. */
  private async read(method: Method, wanted: RowFilter, { after, limit, details }: Paging): Promise<JobPage> {
    const ids = method.filter.ids?.filter((id) => wanted.ids?.includes(id) ?? true) ?? wanted.ids;
    const filter = { ...wanted, ...method.filter, ids };
    const jobs: JobSummary[] = [];
    let endOfPage = after;
    for (let size = limit + 1; ; size = Math.max(size, Math.min(size * 4, MOST_JOBS_PER_ROUND))) {
      const listed = await listJobs(this.database, this.tenantId, { filter, after, limit: size, details });
      const rows = latestOf(listed, size);
      for (let from = 0; from < rows.length; from += JOBS_PER_CHECK) {
        const some = rows.slice(from, from + JOBS_PER_CHECK);
        const matches = await method.check(some.map(([id]) => id));
        for (const row of some) {
          after = positionAfter([row], after);
          if (!matches.has(row[0])) continue;
          if (jobs.length === limit) return { jobs, next: cursorOf(endOfPage) };
          jobs.push(summaryOf(row, matches.get(row[0])));
          endOfPage = after;
        }
      }
      if (listed.length < size) return { jobs, next: undefined };
      if (performance.now() > this.endsAt) throw new SearchTimeout();
    }
  }
}
