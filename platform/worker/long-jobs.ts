import { StoreJobsError } from '../contract/errors.js';
import { sqlState } from '../database/database-errors.js';
import type { Hint } from '../database/hint.js';
import { numbers, type Session } from '../database/session.js';
import type { Attempt } from './settle.js';

/** What `hold_attempt` raises. */
const ATTEMPT_LOST = 'SJ001';

/** A progress report, as JSON, or a log line. */
export interface JobNote {
  attempt: Attempt;
  progress?: string;
  message?: string;
}

function fence({ tenant, id, node, claim }: Attempt): number[] {
  return [tenant, id, node, claim];
}

function fences(attempts: readonly Attempt[]): string[] {
  const parts = ['tenant', 'id', 'node', 'claim'] as const;
  return parts.map((part) => numbers(attempts.map((attempt) => attempt[part])));
}

async function callFenced<Result>(session: Session, routine: string, attempt: Attempt, value: string) {
  try {
    return await session.call<Result>(routine, ...fence(attempt), value);
  } catch (error) {
    if (sqlState(error) !== ATTEMPT_LOST) throw error;
    throw new StoreJobsError(
      'job_lost',
      `Job ${attempt.id} has ended, been cancelled or gone to another worker, so this attempt cannot commit.`,
    );
  }
}

/** Notes of attempts that are no longer current are dropped. */
export async function writeJobNotes(session: Session, notes: readonly JobNote[]): Promise<void> {
  await session.call(
    'write_job_notes',
    ...fences(notes.map(({ attempt }) => attempt)),
    notes.map((note) => note.progress),
    notes.map((note) => note.message),
  );
}

/** Rejects with `job_lost` unless the attempt is current. */
export async function saveCheckpoint(session: Session, attempt: Attempt, json: string): Promise<void> {
  await callFenced(session, 'save_checkpoint', attempt, json);
}

/** `undefined` if none has been saved. */
export async function loadCheckpoint<Value>(
  session: Session,
  { tenant, id }: Attempt,
): Promise<Value | undefined> {
  return (await session.call<[Value] | null>('load_checkpoint', tenant, id))?.[0];
}

/** Records a success in the session's transaction. Rejects with `job_lost` unless the attempt is current. */
export async function completeJob(session: Session, attempt: Attempt, result: string): Promise<void> {
  session.announce(await callFenced<Hint[]>(session, 'complete_job', attempt, result));
}

/** `running` means that the transaction in which an attempt completed was rolled back. */
export type CompletionState = 'ended' | 'running' | 'open';

/** What has become of attempts that have completed in a transaction. */
export function completionStates(session: Session, attempts: readonly Attempt[]): Promise<CompletionState[]> {
  return session.call('completion_states', ...fences(attempts));
}

/** Tells the limits whether a job is only waiting for a reply. */
export async function markAwaitingReply(session: Session, attempt: Attempt, awaits: boolean): Promise<void> {
  await session.call('await_reply', ...fence(attempt), awaits);
}
