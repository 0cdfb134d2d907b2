import type { Dictionary } from '../contract/dictionary.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Queryable } from '../database/session.js';

/** An event that the platform owes a store. `tenantId` is null if the store has been removed. */
export interface Alert {
  no: string;
  tenantId: string | null;
  routingKey: string;
  data: Dictionary;
}

/** Raises an alert for each occurrence that is this late, and has had none. */
export const alertOverdue = defineRoutine('alert_overdue', { late: 'interval' }).returningNothing();

/** The oldest alerts, but for those of the stores that are passed over. Several nodes may read the same ones. */
export function readWaitingAlerts(
  database: Queryable,
  limit: number,
  passedOver: readonly string[],
): Promise<Alert[]> {
  return database.query<Alert>(
    `SELECT a.no, (SELECT id FROM storejobs.tenants WHERE no = a.tenant) AS "tenantId",
            routing_key AS "routingKey", data
     FROM storejobs.alerts a
     WHERE a.tenant NOT IN (SELECT no FROM storejobs.tenants WHERE id = ANY ($2))
     ORDER BY a.no
     LIMIT $1`,
    [limit, passedOver],
  );
}

/** For alerts that have been published. */
export async function deleteAlerts(database: Queryable, alerts: readonly Alert[]): Promise<void> {
  await database.query('DELETE FROM storejobs.alerts WHERE no = ANY ($1)', [alerts.map(({ no }) => no)]);
}
