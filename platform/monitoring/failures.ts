import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { type ErrorToMask, maskError } from './masked-error.js';

/** How many of a store's latest failed jobs, and how many of its retrying ones, are grouped by cause. */
export const MOST_GROUPED = 1000;
const MOST_GROUPS = 100;

/** Jobs of one type that have failed for one cause. `error` is the latest of their messages. */
interface FailureGroup<Message> {
  jobTypeId: string;
  name: string;
  cause: string;
  error: Message;
  /** Jobs that have given up, and jobs that will be tried again. */
  failed: number;
  retrying: number;
  /** Milliseconds since the epoch. */
  firstAt: number;
  lastAt: number;
}

/** A store's failures, the largest group first. */
export interface Failures<Message = string | undefined> {
  groups: FailureGroup<Message>[];
  /** How many smaller groups are left out. */
  unshown: number;
  /** Whether there may be older failures than those that were counted. */
  isSample: boolean;
}

const failureGroups = defineRoutine('failure_groups', {
  tenantId: 'tenant',
  most: 'int',
  groups: 'int',
  hidden: 'int[]',
}).returning<Failures<ErrorToMask>>();

/** Groups a store's failed and retrying jobs by type and cause, with their secrets masked. */
export async function groupFailures(
  session: Session,
  tenantId: string,
  hidden: readonly number[] = [],
): Promise<Failures> {
  const failures = await session.call(failureGroups, {
    tenantId,
    most: MOST_GROUPED,
    groups: MOST_GROUPS,
    hidden,
  });
  return {
    ...failures,
    groups: failures.groups.map((group) => ({ ...group, error: maskError(group.error) })),
  };
}
