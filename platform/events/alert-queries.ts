import type { Dictionary } from '../contract/dictionary.js';
import type { Queryable } from '../database/session.js';

/** An alert that waits to be published as an event. `tenantId` is null if its store has been removed. */
export interface Alert {
  no: string;
  tenant: number;
  tenantId: string | null;
  routingKey: string;
  data: Dictionary;
}

/** The oldest alerts, but for those of the stores that are passed over. Several nodes may read the same ones. */
export function readWaitingAlerts(
  database: Queryable,
  limit: number,
  skippedTenants: readonly string[],
): Promise<Alert[]> {
  return database.query<Alert>(
    `SELECT a.no, a.tenant, (SELECT id FROM storejobs.tenants WHERE no = a.tenant) AS "tenantId",
            routing_key AS "routingKey", data
     FROM storejobs.alerts a
     WHERE a.tenant NOT IN (SELECT no FROM storejobs.tenants WHERE id = ANY ($2))
     ORDER BY a.no
     LIMIT $1`,
    [limit, skippedTenants],
  );
}

/** Deletes alerts that have been published or dropped. */
export async function deleteAlerts(database: Queryable, alerts: readonly Alert[]): Promise<void> {
  await database.query('DELETE FROM storejobs.alerts WHERE no = ANY ($1) AND tenant = ANY ($2)', [
    alerts.map(({ no }) => no),
    alerts.map(({ tenant }) => tenant),
  ]);
}
