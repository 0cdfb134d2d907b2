import type { Alert } from './alerts.js';
import type { Queryable } from './database.js';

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
