import type { WaitCause } from '../contract/wait-reason.js';
import type { Session } from '../database/session.js';

/** A job's place in the queue is counted no further than this. */
export const MOST_AHEAD = 10_000;

/** `undefined` unless the store has this job and it is waiting. */
export async function findWaitCause(
  session: Session,
  tenantId: string,
  id: number,
): Promise<WaitCause | undefined> {
  const cause = await session.call<WaitCause | null>('why_waiting', tenantId, id, MOST_AHEAD);
  if (cause === null) return undefined;
  return 'until' in cause ? { ...cause, until: new Date(cause.until) } : cause;
}
