import type { Count } from '../../platform/contract/job-list.js';
import { routine } from '../../platform/database/routines.js';
import { ACTIONS_ON_WORK } from '../access/audit-trail.js';
import type { ActionContext } from './context.js';

const MOST_COUNTED = 10_000;

/** How long a store's lists are, as its actor sees them. */
export function listCounts({ actor, database, tenantId }: ActionContext) {
  /** `only` keeps to the rows that have one of some values in a column. */
  async function count(table: string, only?: { column: string; values: readonly string[] }): Promise<Count> {
    const [row] = await database.query<{ found: number }>(
      `SELECT count(*)::int AS found FROM (
         SELECT FROM storejobs.${table}
         WHERE tenant = (SELECT ${routine('tenant_no')}($1)) ${only ? `AND ${only.column} = ANY ($2)` : ''}
         ORDER BY id DESC LIMIT ${MOST_COUNTED + 1}
       ) listed`,
      only ? [tenantId, only.values] : [tenantId],
    );
    return { value: Math.min(row!.found, MOST_COUNTED), isExact: row!.found <= MOST_COUNTED };
  }

  return {
    batches: () => count('batches'),
    events: () => count('events'),
    eventLog: (level: string | undefined) =>
      count('event_log', level === undefined ? undefined : { column: 'event_type', values: [level] }),
    auditTrail: () =>
      count(
        'audit_trail',
        actor.role === 'viewer' ? { column: 'action', values: ACTIONS_ON_WORK } : undefined,
      ),
  };
}
