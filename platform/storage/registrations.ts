import type { StoredType } from './job-types.js';
import type { Session } from './session.js';

/**
 * Vouches for the types that are stored with the same recurrence. Returns the numbers of those that are stored
 * with another, for which nobody has vouched in `lapseMs`.
 */
export function renewRegistrations(
  session: Session,
  types: readonly StoredType[],
  lapseMs: number,
): Promise<number[]> {
  const recurrences = types.map(({ no, recurring }) => ({ no, recurring }));
  return session.call('renew_registrations', JSON.stringify(recurrences), lapseMs);
}
