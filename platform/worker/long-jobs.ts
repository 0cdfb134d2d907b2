import { StoreJobsError } from '../contract/errors.js';
import { sqlState } from '../database/database-errors.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { type Attempt, ATTEMPTS, fences } from './settle.js';

/** What `hold_attempt` raises. */
const ATTEMPT_LOST = 'SJ001';

/** A progress report, as JSON, or a log line. */
export interface JobNote {
  attempt: Attempt;
  progress?: string;
  message?: string;
}

/** The arguments that name one attempt. */
export const ATTEMPT = { tenant: 'int', id: 'bigint', node: 'int', claim: 'bigint' } as const;

const writeNotes = defineRoutine('write_job_notes', {
  ...ATTEMPTS,
  progress: 'text[]',
  messages: 'text[]',
}).returningNothing();
const hold = defineRoutine('hold_attempt', ATTEMPT).returningNothing();
const save = defineRoutine('save_checkpoint', { ...ATTEMPT, checkpoint: 'text' }).returningNothing();
const load = defineRoutine('load_checkpoint', { tenant: 'int', id: 'bigint' }).returning<
  [checkpoint: unknown] | null
>();
const complete = defineRoutine('complete_job', { ...ATTEMPT, result: 'text' }).returningHints();
const awaitReply = defineRoutine('await_reply', { ...ATTEMPT, awaits: 'boolean' }).returningNothing();

export function fence({ tenant, id, node, claim }: Attempt): Attempt {
  return { tenant, id, node, claim };
}

/** Gives a fenced call's answer, or rejects with `job_lost` if the attempt is not current. */
export async function explainLoss<Answer>(attempt: Attempt, call: Promise<Answer>): Promise<Answer> {
  try {
    return await call;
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
  await session.call(writeNotes, {
    ...fences(notes.map(({ attempt }) => attempt)),
    progress: notes.map((note) => note.progress),
    messages: notes.map((note) => note.message),
  });
}

/** Keeps the attempt current until the session's transaction ends. Rejects with `job_lost` if it is not. */
export async function holdAttempt(session: Session, attempt: Attempt): Promise<void> {
  await explainLoss(attempt, session.call(hold, fence(attempt)));
}

/** Rejects with `job_lost` unless the attempt is current. */
export async function saveCheckpoint(session: Session, attempt: Attempt, json: string): Promise<void> {
  await explainLoss(attempt, session.call(save, { ...fence(attempt), checkpoint: json }));
}

/** `undefined` if none has been saved. */
export async function loadCheckpoint<Value>(
  session: Session,
  { tenant, id }: Attempt,
): Promise<Value | undefined> {
  return (await session.call(load, { tenant, id }))?.[0] as Value | undefined;
}

/** Records a success in the session's transaction. Rejects with `job_lost` unless the attempt is current. */
export async function completeJob(session: Session, attempt: Attempt, result: string): Promise<void> {
  await explainLoss(attempt, session.call(complete, { ...fence(attempt), result }));
}

/** Tells the limits whether a job is only waiting for a reply. */
export async function markAwaitingReply(session: Session, attempt: Attempt, awaits: boolean): Promise<void> {
  await session.call(awaitReply, { ...fence(attempt), awaits });
}
