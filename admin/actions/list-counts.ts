import type { Count } from '../../platform/contract/job-list.js';
import { routine } from '../../platform/database/routines.js';
import { ACTIONS_ON_WORK } from '../access/audit-trail.js';
import type { ActionContext } from './context.js';

const MOST_COUNTED = 10_000;

/** How long a store's lists are, as its actor sees them. */
export function listCounts(context: ActionContext) {
  const { actor, database, tenantId } = context;

  /** In the condition, `$2` is the hidden types, and further values follow. */
  async function count(table: string, condition: string, ...values: unknown[]): Promise<Count> {
    const [row] = await database.query<{ found: number }>(
      `SELECT count(*)::int AS found FROM (
         SELECT FROM storejobs.${table}
         WHERE tenant = (SELECT ${routine('tenant_no')}($1)) AND ${condition}
         ORDER BY id DESC LIMIT ${MOST_COUNTED + 1}
       ) listed`,
      [tenantId, await context.hiddenTypes(), ...values],
    );
    return { value: Math.min(row!.found, MOST_COUNTED), isExact: row!.found <= MOST_COUNTED };
  }

  return {
    batches: () => count('batches', 'NOT types && $2'),
    events: () => count('events', `NOT ${routine('is_event_hidden')}(types, $2)`),
    eventLog: (level: string | undefined) =>
      count(
        'event_log',
        `NOT ${routine('is_line_hidden')}(tenant, job, type, $2) AND ($3::text IS NULL OR event_type = $3)`,
        level,
      ),
    auditTrail: () =>
      count(
        'audit_trail',
        'NOT types && $2 AND ($3::text[] IS NULL OR action = ANY ($3))',
        actor.role === 'viewer' ? ACTIONS_ON_WORK : undefined,
      ),
  };
}
