import type { JobContext } from '../contract/job-context.js';
import { callStatement, defineRoutine } from '../database/define-routine.js';
import type { Queryable } from '../database/session.js';
import type { DataVersions } from '../plugins/data-versions.js';

/** What a process says about itself when it joins. */
export interface NewNode {
  name: string;
  contexts: readonly JobContext[];
  types: readonly number[];
  /** Those above 1. */
  dataVersions: DataVersions | null;
  concurrency: number;
  /** How long it may be silent before the others take its jobs. */
  timeoutMs: number;
}

/** What a node learns from a heartbeat. */
export interface Beat {
  /** Its jobs that someone has cancelled. */
  cancelling: [tenant: number, id: number][];
  /** Whether any follow-up is waiting. The process that caused it may have died. */
  hasFollowUps: boolean;
  /** Nodes that have stopped beating. */
  silent: number[];
}

const giveUpNode = defineRoutine('give_up_node', { node: 'int', job: 'bigint' }).returningNothing();

/** What the heartbeat thread sends. The parameters are the node's id, and for `giveUp` the job's. */
export const THREAD_STATEMENTS = {
  beat: callStatement('beat', ['$1', 'NULL']),
  giveUp: giveUpNode.statement.pg,
};

/** Ends a node's lease and gives the node up, in one message. */
export function giveUpStatement(node: number, job: number): string {
  return `COMMIT; ${callStatement(giveUpNode.name, [`${node}`, `${job}`])}`;
}

const holdLease = defineRoutine('hold_lease', { node: 'int', longestMs: 'int' }).returningNothing();

/**
 * Renews a node's lease, in an open transaction. It is one message, so the client cannot be blocked between
 * letting go and taking hold.
 */
export function leaseStatement(node: number, longestMs: number): string {
  return `COMMIT AND CHAIN; ${callStatement(holdLease.name, [`${node}`, `${longestMs}`])}`;
}

/** Returns the node's id. */
export async function addNode(database: Queryable, node: NewNode): Promise<number> {
  const [row] = await database.query<{ id: number }>(
    `INSERT INTO storejobs.nodes (name, contexts, types, concurrency, timeout, data_versions)
     VALUES ($1, $2, $3, $4, $5 * interval '1 ms', $6)
     RETURNING id`,
    [node.name, node.contexts, node.types, node.concurrency, node.timeoutMs, node.dataVersions],
  );
  return row!.id;
}

/** Null if the node has been given up for dead. */
export const beat = defineRoutine('beat', { node: 'int', busy: 'int' }).returning<Beat | null>();

/** Removes a node and puts its jobs back. */
export const retireNode = defineRoutine('retire_node', { node: 'int', died: 'boolean' }).returningHints();

/** Names the job that is to blame if the node dies now. */
export async function putOnTrial(database: Queryable, node: number, jobId: number): Promise<void> {
  await database.query('UPDATE storejobs.nodes SET on_trial = $2 WHERE id = $1', [node, jobId]);
}
