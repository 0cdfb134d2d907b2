import { LAPSE_MS, type StoredType } from './job-types.js';
import type { Session } from '../database/session.js';

/**
 * Vouches for the types that are stored with the same schema, recurrence and limits. Returns the numbers of those
 * that are stored otherwise, in a version for which nobody has lately vouched.
 */
export function renewRegistrations(session: Session, types: readonly StoredType[]): Promise<number[]> {
  const versions = types.map(({ no, dataSchema, recurring, limits }) => ({
    no,
    dataSchema,
    recurring,
    limits,
  }));
  return session.call('renew_registrations', JSON.stringify(versions), LAPSE_MS);
}
