import type { Dictionary } from './dictionary.js';
import type { AnyJobRef } from './job-ref.js';
import type { JobState } from './job.js';

/** How far a search can reach. */
export const SEARCH_SCOPES = ['lookupFields', 'everything'] as const;
export type SearchScope = (typeof SEARCH_SCOPES)[number];

/** The parts of a job that a search covers. `name` is its type's, and `key` includes its ordering key. `step` is a step's result or error. */
export const MATCH_PLACES = ['id', 'data', 'key', 'result', 'error', 'step', 'log', 'name'] as const;
export type MatchPlace = (typeof MATCH_PLACES)[number];

/** Which jobs to list. A job's time is when it ended or, until then, when it was made. */
export interface ListJobsOptions {
  state?: JobState | readonly JobState[] | undefined;
  job?: AnyJobRef | undefined;
  /** A whole value or whole words, in any letter case. `*` stands for any text. */
  search?: string | undefined;
  /** By default `lookupFields` if one of them has the value in any of the store's jobs, and else `everything`. */
  searchIn?: SearchScope | undefined;
  /** Only jobs whose time is this or later. */
  from?: Date | string | undefined;
  /** Only jobs whose time is earlier. */
  until?: Date | string | undefined;
  /** From 1 to 1,000. 50 by default. */
  limit?: number | undefined;
  /** The `next` of the page before. */
  cursor?: string | undefined;
  /** True also counts the jobs on all pages. */
  count?: boolean | undefined;
}

/** Where a search found a job. */
export interface JobMatch {
  readonly place: MatchPlace;
  /** The field's name, if the place is `data`. */
  readonly field: string | undefined;
  /** What matched, with a little of the text on each side. */
  readonly before: string;
  readonly text: string;
  readonly after: string;
}

/** A job in a list, with its secrets masked. */
export interface JobSummary {
  readonly id: string;
  readonly jobTypeId: string;
  readonly name: string;
  readonly state: JobState;
  /** `undefined` above 8 KB. */
  readonly data: Dictionary | undefined;
  /** In place of data that is too large: the start of its first fields, with the lookup fields in front. */
  readonly dataPreview: Dictionary | undefined;
  readonly attempts: number;
  readonly error: string | undefined;
  /** When the next or latest attempt is, or was, due. */
  readonly dueAt: Date;
  /** When it ended or, until then, when it was made. */
  readonly at: Date;
  /** Set while its steps are being undone, to the state in which it will then end. */
  readonly undoing: 'failed' | 'cancelled' | undefined;
  /** Whether the undo of one of its steps has failed for good. */
  readonly undoFailed: boolean;
  /** Empty unless there was a search. */
  readonly matches: readonly JobMatch[];
}

/** How many there are. Counting stops at some point, and there are then more than `value`. */
export interface Count {
  readonly value: number;
  readonly isExact: boolean;
}

/** Some jobs, the latest first. */
export interface JobPage {
  jobs: JobSummary[];
  /** The `cursor` of the next page, if there is one. */
  next: string | undefined;
  /** How far the search reached, if there was one. */
  searchedIn?: SearchScope;
  /** Set if it was asked for. */
  count?: Count;
}
