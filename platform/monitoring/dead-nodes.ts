import type { JobContext } from '../contract/job-context.js';
import type { JobState } from '../contract/job.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';

/** A node that keeps crashing dies thousands of times a day. */
const MOST_NODES = 20;
const MOST_JOBS = 10;

/** What became of a job when its node was given up: it went back to the queue, or it ended. */
type Outcome = 'returned' | 'failed' | 'cancelled' | 'succeeded';

/** A node that ended without leaving. Its times are milliseconds since the epoch. */
export interface DeadNode {
  name: string;
  contexts: JobContext[];
  startedAt: number;
  lastBeatAt: number;
  givenUpAt: number;
  /** Whether a job blocked it until it gave itself up. */
  hung: boolean;
  outcomes: { outcome: Outcome; count: number }[];
  /** Some of its jobs, those that ended first. `state` is today's, and null for a job that has been deleted. */
  jobs: { id: string; name: string; tenantId: string; outcome: Outcome; state: JobState | null }[];
  unlistedJobs: number;
}

const deadNodes = defineRoutine('list_dead_nodes', { mostNodes: 'int', mostJobs: 'int' }).returning<{
  nodes: DeadNode[];
  unshown: number;
}>();

/** The nodes that were given up for dead in the last 24 hours, the latest first. */
export function listDeadNodes(session: Session) {
  return session.call(deadNodes, { mostNodes: MOST_NODES, mostJobs: MOST_JOBS });
}
