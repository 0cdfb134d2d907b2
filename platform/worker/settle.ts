import type { Hint } from '../database/hint.js';
import { lines, numbers, type Session } from '../database/session.js';
import type { Outcome } from '../execution/outcomes.js';

/** Names one attempt at a job. It is the fence: an outcome counts only while the attempt is current. */
export interface Attempt {
  readonly tenant: number;
  readonly id: number;
  readonly claim: number;
  readonly node: number;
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
