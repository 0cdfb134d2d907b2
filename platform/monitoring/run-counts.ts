import type { Session } from '../database/session.js';

/** The sizes, in minutes, that runs are counted in. Every zone's hours begin on a quarter of an hour. */
export type CountedMinutes = 1 | 15;

/** A store's runs since a time, in no order. Minutes are kept for two hours, and quarters for eight days. */
export function countRuns(
  session: Session,
  tenantId: string,
  minutes: CountedMinutes,
  since: Date,
): Promise<[startsAt: number, succeeded: number, failed: number][]> {
  return session.call('count_runs', tenantId, minutes, since.toISOString());
}
