import { tidy } from '../calendar/typed-text.js';
import type { Dictionary } from '../contract/dictionary.js';
import { StoreJobsError } from '../contract/errors.js';
import type { JobState } from '../contract/job.js';
import type { Database } from '../database/database.js';
import { badOption } from '../support/checks.js';
import { maskData } from '../support/mask-data.js';
import { Secrets } from '../support/secrets.js';
import type { JobFilter } from './job-conditions.js';
import { decodeData } from './large-data.js';
import { type JobPosition, type ListedJob, listJobs, SEARCH_TIMEOUT_SECONDS } from './list-jobs.js';

export type { JobFilter };

const CURSOR = /^(\d{1,16})?(?:-(\d{1,17})-(\d{1,16}))?$/;

/** A job in a list, with its secret fields masked. */
export interface JobSummary {
  id: string;
  jobTypeId: string;
  name: string;
  state: JobState;
  /** None if it is too large for a list. */
  data: Dictionary | undefined;
  attempts: number;
  error: string | undefined;
  dueAt: Date;
  /** When it ended or, until then, when it was made. */
  at: Date;
}

/** Some jobs, and the cursor of those after them if there are any. */
export interface JobPage {
  jobs: JobSummary[];
  next: string | undefined;
}

/** A search that read through a store's jobs for too long. */
export class SearchTimeout extends StoreJobsError {
  constructor() {
    super(
      'invalid_option',
      `The search took more than ${SEARCH_TIMEOUT_SECONDS} s. Narrow it by state or time.`,
    );
  }
}

/** The ways in which what someone typed may be spelt in a job: as it is, and without a # or full-width forms. */
export function spellingsOf(typed: string): string[] {
  const [asTyped, tidied] = [typed.trim(), tidy(typed).replace(/^# ?(?=.)/, '')];
  if (asTyped === '') return [];
  if (tidied === '') return [asTyped];
  return asTyped.includes(tidied) ? [tidied] : [asTyped, tidied];
}

/** Whether `findJobs` could have given this as `next`. */
export function isJobCursor(cursor: string): boolean {
  return CURSOR.test(cursor);
}

function positionOf(cursor: string): JobPosition {
  const [matched, live, micros, id] = CURSOR.exec(cursor) ?? [];
  if (matched === undefined) throw badOption('cursor', 'the cursor of an earlier page', cursor);
  return { live, finished: micros && id ? { micros, id } : undefined };
}

function cursorAfter(page: readonly ListedJob[], start: JobPosition): string {
  const live = page.findLast((job) => !job.finished)?.id ?? start.live ?? '';
  const finished = page.findLast((job) => job.finished) ?? start.finished;
  return finished ? `${live}-${finished.micros}-${finished.id}` : live;
}

/** Merges by time, keeping each kind in its own order, so that a page is a prefix of both. */
function merge(rows: readonly ListedJob[], limit: number): ListedJob[] {
  const live = rows.filter((job) => !job.finished).reverse();
  const finished = rows.filter((job) => job.finished).reverse();
  return Array.from({ length: Math.min(limit, rows.length) }, () => {
    const isLiveNewer = (live.at(-1)?.at ?? -Infinity) >= (finished.at(-1)?.at ?? -Infinity);
    return (isLiveNewer ? live : finished).pop()!;
  });
}

function summarise({
  id,
  jobTypeId,
  name,
  state,
  data,
  secretFields,
  attempts,
  error,
  dueAt,
  at,
}: ListedJob): JobSummary {
  const summary = {
    id,
    jobTypeId,
    name,
    state,
    data: undefined,
    attempts,
    error: error ?? undefined,
    dueAt,
    at,
  };
  if (data === null) return summary;
  const fields = decodeData(data);
  // The error may have been stored before a field became secret.
  const masked = summary.error && Secrets.of(fields, secretFields).mask(summary.error);
  return { ...summary, data: maskData(fields, secretFields), error: masked };
}

/** One page of a store's jobs, the latest first. Without `details`, they come without data and errors. */
export async function findJobs(
  database: Database,
  tenantId: string,
  filter: JobFilter,
  { cursor = '', limit, details = true }: { cursor?: string | undefined; limit: number; details?: boolean },
): Promise<JobPage> {
  const after = positionOf(cursor);
  const rows = await listJobs(database, tenantId, { filter, after, limit: limit + 1, details });
  if (rows === undefined) throw new SearchTimeout();
  const page = merge(rows, limit);
  return { jobs: page.map(summarise), next: rows.length > limit ? cursorAfter(page, after) : undefined };
}
