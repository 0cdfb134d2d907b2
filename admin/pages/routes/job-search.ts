import { DAY_MS } from '../../../platform/calendar/calendar-day.js';
import { readDay } from '../../../platform/calendar/typed-date.js';
import { JOB_STATES } from '../../../platform/contract/job.js';
import { SEARCH_SCOPES } from '../../../platform/contract/job-list.js';
import type { JobFilter } from '../../../platform/queue/job-finder.js';
import { isJobCursor } from '../../../platform/queue/job-position.js';
import { isUuid } from '../../../platform/support/text.js';
import type { Fields } from '../web/fields.js';
import type { Words } from '../wording/words.js';

const PERIOD_MS = { hour: 3_600_000, day: 24 * 3_600_000, week: 7 * 24 * 3_600_000 };

/** The spans of time that the list of jobs offers. */
export const PERIODS = Object.keys(PERIOD_MS) as (keyof typeof PERIOD_MS)[];

/** The filters that have no field of their own, and come with a link from another page. */
export const NARROWINGS = ['cause', 'batch', 'parent'] as const;

/** The filters of the list of jobs as they were typed, what they mean, and what is wrong with them, if anything. */
export function readJobSearch(fields: Fields, words: Words) {
  const typed = {
    state: fields.choice('state', JOB_STATES),
    q: fields.text('q').trim(),
    in: fields.choice('in', SEARCH_SCOPES),
    type: fields.optional('type', (text) => (isUuid(text) ? text.toLowerCase() : undefined)),
    period: fields.choice('period', PERIODS),
    from: fields.text('from').trim(),
    to: fields.text('to').trim(),
    cause: fields.optional('cause', (text) => /^[0-9a-f]{32}$/.exec(text)?.[0]),
    batch: fields.id('batch'),
    parent: fields.id('parent'),
  };
  const [firstDay, lastDay] = [readDay(typed.from), readDay(typed.to)];
  const firstDayStart = firstDay === undefined ? undefined : words.clock.firstInstantOf(firstDay);
  const starts = [firstDayStart, typed.period && Date.now() - PERIOD_MS[typed.period]].filter(
    (ms) => ms !== undefined,
  );
  const filter: JobFilter = {
    states: typed.state ? [typed.state] : JOB_STATES,
    search: typed.q,
    searchIn: typed.in,
    jobTypeId: typed.type,
    from: starts.length > 0 ? new Date(Math.max(...starts)) : undefined,
    until: lastDay === undefined ? undefined : new Date(words.clock.firstInstantOf(lastDay + DAY_MS)),
    cause: typed.cause,
    batchId: typed.batch,
    parentId: typed.parent,
  };

  let error: string | undefined;
  if ((typed.from && firstDay === undefined) || (typed.to && lastDay === undefined)) {
    error = words.t('problem.date_unreadable');
  } else if ((firstDay ?? -Infinity) > (lastDay ?? Infinity)) {
    error = words.t('problem.dates_backwards');
  }
  const cursor = fields.optional('cursor', (text) => (isJobCursor(text) ? text : undefined));
  return { typed, filter, cursor, error };
}

/** A search of the list of jobs. */
export type JobSearch = ReturnType<typeof readJobSearch>;
