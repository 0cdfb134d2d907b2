import type { Hint } from '../database/hints.js';
import type { Session } from '../database/session.js';

/** Where a pass over all stores begins. */
export const BEFORE_FIRST_TENANT = -1;

/** Carries out follow-ups of the stores after this one. Returns where to go on, or null at the end. */
export async function followUp(session: Session, afterTenant: number): Promise<number | null> {
  const { after, hints } = await session.call<{ after: number | null; hints: Hint[] }>(
    'follow_up',
    afterTenant,
  );
  session.announce(hints);
  return after;
}
