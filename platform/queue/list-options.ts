import { type JobPage, type ListJobsOptions, SEARCH_SCOPES } from '../contract/job-list.js';
import { JOB_STATES, type JobState } from '../contract/job.js';
import { badOption, checkInstant, checkInteger, checkOptionNames } from '../support/checks.js';
import { findJobs } from './job-finder.js';
import type { JobServiceParts } from './queue-service.js';
import { LONGEST_SEARCH } from './search-text.js';

const OPTIONS = ['state', 'job', 'search', 'searchIn', 'from', 'until', 'limit', 'cursor', 'count'];
const USUAL_LIMIT = 50;
const LARGEST_LIMIT = 1000;

function checkStates(state: unknown = JOB_STATES): JobState[] {
  const given: unknown[] = [state].flat();
  const states = JOB_STATES.filter((each) => given.includes(each));
  if (new Set(given).size === states.length) return states;
  throw badOption('state', `one of ${JOB_STATES.join(', ')}, or a list of them`, state);
}

const checkTime = (name: string, time: unknown) =>
  time === undefined ? time : new Date(checkInstant(name, time));

/** `jobs.list`: checks a caller's options, and finds the jobs. */
export async function listByOptions(
  { database, registry }: JobServiceParts,
  tenantId: string,
  options: ListJobsOptions,
): Promise<JobPage> {
  checkOptionNames(options, OPTIONS);
  const { job, search, searchIn, limit = USUAL_LIMIT, cursor, count = false } = options;
  if (search !== undefined && (typeof search !== 'string' || search.length > LONGEST_SEARCH)) {
    throw badOption('search', `text of at most ${LONGEST_SEARCH} characters`, search);
  }
  if (searchIn !== undefined && !SEARCH_SCOPES.includes(searchIn)) {
    throw badOption('searchIn', SEARCH_SCOPES.join(' or '), searchIn);
  }
  if (typeof count !== 'boolean') throw badOption('count', 'true or false', count);
  checkInteger('limit', limit, 1, LARGEST_LIMIT);
  const filter = {
    states: checkStates(options.state),
    from: checkTime('from', options.from),
    until: checkTime('until', options.until),
    search,
    searchIn,
    jobTypeId: job === undefined ? undefined : (await registry.resolve(job, database)).id,
  };
  return findJobs(database, tenantId, filter, { cursor, limit, count });
}
