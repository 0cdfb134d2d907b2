import type { JobState } from '../contract/job.js';
import type { Session } from '../database/session.js';

/** Counting stops here, so that a count costs the same in any store. */
export const MOST_COUNTED = 10_000;
/** How many of a store's latest failed jobs are grouped by cause. */
export const MOST_GROUPED = 1000;

/** Times in this file are milliseconds since the epoch. */
interface OfType {
  jobTypeId: string;
  name: string;
}

/** A type whose latest run in a store has failed. */
export interface FailingType extends OfType {
  jobId: string;
  error: string | null;
  since: number;
}

/** A type with enqueued jobs, and when the first in line became due. */
export interface QueueHead extends OfType {
  served: boolean;
  since: number;
}

/** Failed jobs of one type with one cause. `error` is the latest of their messages. */
export interface FailureGroup extends OfType {
  cause: string;
  error: string | null;
  count: number;
  firstAt: number;
  lastAt: number;
}

/** A count above `MOST_COUNTED` stands for any greater number. */
export function countJobs(session: Session, tenantId: string): Promise<Record<JobState, number>> {
  return session.call('count_jobs', tenantId, MOST_COUNTED + 1);
}

/** The latest to fail comes first. */
export function failingTypes(session: Session, tenantId: string): Promise<FailingType[]> {
  return session.call('failing_types', tenantId);
}

/** The longest wait comes first. */
export function queueHeads(session: Session, tenantId: string): Promise<QueueHead[]> {
  return session.call('queue_heads', tenantId);
}

/** The scheduled jobs that are due first. None in a store with more than `MOST_COUNTED`. */
export function soonestJobs(
  session: Session,
  tenantId: string,
  limit: number,
): Promise<{ id: string; name: string; at: number }[]> {
  return session.call('soonest_jobs', tenantId, limit, MOST_COUNTED);
}

/** The most frequent comes first. */
export function failureGroups(session: Session, tenantId: string): Promise<FailureGroup[]> {
  return session.call('failure_groups', tenantId, MOST_GROUPED);
}
