import type { StoredType } from './job-types.js';
import type { Session } from './session.js';

/**
 * Vouches for the types that are stored with the same recurrence and limits. Returns the numbers of those that are stored
 * with another, for which nobody has vouched in `lapseMs`.
 */
export function renewRegistrations(
  session: Session,
  types: readonly StoredType[],
  lapseMs: number,
): Promise<number[]> {
  const versions = types.map(({ no, recurring, limits }) => ({ no, recurring, limits }));
  return session.call('renew_registrations', JSON.stringify(versions), lapseMs);
}
