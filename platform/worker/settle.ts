import type { ErrorCause } from '../contract/job.js';
import type { Hint } from '../database/hints.js';
import { lines, numbers, type Session } from '../database/session.js';

/** An error as it is kept. */
export interface StoredError {
  name: string;
  message: string;
  code?: string | undefined;
  stack?: string | undefined;
  causes?: readonly ErrorCause[];
}

/** Names one attempt at a job. It is the fence: an outcome counts only while the attempt is current. */
export interface Attempt {
  readonly tenant: number;
  readonly id: number;
  readonly claim: number;
  readonly node: number;
}

/** How an attempt ended. `settle.sql` says what each kind does. */
export interface Outcome {
  readonly kind: 'succeeded' | 'failed' | 'cancelled' | 'retry' | 'released';
  /** The result's JSON, the error's JSON, or nothing. */
  readonly detail: string;
  /** How long until the job is due again. If null, it keeps its time. */
  readonly delayMs: number | null;
}

/** An attempt and its outcome. */
export interface Ending {
  readonly attempt: Attempt;
  readonly outcome: Outcome;
}

/** Records outcomes of attempts on one node. Writing the same ones again is harmless. */
export async function settle(session: Session, node: number, endings: readonly Ending[]): Promise<void> {
  const hints = await session.call<Hint[]>(
    'settle',
    node,
    numbers(endings.map(({ attempt }) => attempt.tenant)),
    numbers(endings.map(({ attempt }) => attempt.id)),
    numbers(endings.map(({ attempt }) => attempt.claim)),
    `{${endings.map(({ outcome }) => outcome.kind).join()}}`,
    numbers(endings.map(({ outcome }) => outcome.delayMs)),
    lines(endings.map(({ outcome }) => outcome.detail)),
  );
  session.announce(hints);
}
