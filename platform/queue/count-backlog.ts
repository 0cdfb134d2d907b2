import type { Session } from '../database/session.js';

/** How many of a store's jobs are waiting. Exact up to `most`. */
export function countBacklog(session: Session, tenantId: string, most: number): Promise<number> {
  return session.call('count_backlog', tenantId, most);
}
