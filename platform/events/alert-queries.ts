import type { Dictionary } from '../contract/dictionary.js';
import { defineRoutine } from '../database/define-routine.js';
import { routine } from '../database/routines.js';
import type { Queryable } from '../database/session.js';

/** An alert that waits to be published as an event. `tenantId` is null if its store has been removed. */
export interface Alert {
  no: string;
  tenant: number;
  tenantId: string | null;
  exchange: string;
  routingKey: string;
  data: Dictionary;
  /**
   * Set in a store if the alert is about a type that merchants may not see. It may then go only to such types, since
   * any other's job would show it to them.
   */
  onlyTypes: number[] | null;
}

/** Addresses up to `most` new alerts to their store, to the platform or to both, and counts them. */
export const addressAlerts = defineRoutine('address_alerts', { most: 'int' }).returning<number>();

/** The oldest alerts, but for those of the stores that are passed over. Several nodes may read the same ones. */
export function readWaitingAlerts(
  database: Queryable,
  limit: number,
  skippedTenants: readonly string[],
): Promise<Alert[]> {
  return database.query<Alert>(
    `SELECT a.no, a.tenant, (SELECT id FROM storejobs.tenants WHERE no = a.tenant) AS "tenantId",
            exchange, routing_key AS "routingKey", data,
            (
              SELECT hidden.types FROM storejobs.job_types t
              WHERE a.tenant <> 0 AND t.id = (data ->> 'jobTypeId')::uuid AND t.no = ANY (hidden.types)
            ) AS "onlyTypes"
     FROM storejobs.alerts a, ${routine('hidden_types')}() AS hidden(types)
     WHERE exchange IS NOT NULL AND a.tenant NOT IN (SELECT no FROM storejobs.tenants WHERE id = ANY ($2))
       AND a.tenant NOT IN (SELECT * FROM ${routine('paused_tenants')}())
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
