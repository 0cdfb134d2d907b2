import type { Tenant } from '../contract/tenant.js';
import { defineRoutine } from '../database/define-routine.js';
import { routine } from '../database/routines.js';
import type { Queryable, Session } from '../database/session.js';

const ROWS_PER_PURGE = 5000;

/** Columns of a store's row that can be changed. */
export interface TenantChange {
  name?: string | undefined;
  time_zone?: string | undefined;
  suspended?: boolean | undefined;
  weight?: number | undefined;
  max_concurrency?: number | null | undefined;
}

/** Adds a store unless its id is taken, and returns the one that has the id. */
export const addTenant = defineRoutine('add_tenant', {
  id: 'text',
  name: 'text',
  timeZone: 'text',
}).returning<Tenant>({ announce: () => [['schedules']] });

/** Applies a {@link TenantChange}, and returns the store. Null for an unknown store. */
export const changeTenant = defineRoutine('change_tenant', {
  id: 'text',
  change: 'jsonb',
}).returning<Tenant | null>({ announce: () => [['schedules'], ['sweep']] });

/** Reads a store. `undefined` if it is unknown. */
export async function findTenant(database: Queryable, id: string): Promise<Tenant | undefined> {
  const [row] = await database.query<{ tenant: Tenant }>(
    `SELECT ${routine('describe_tenant')}(t) AS tenant FROM storejobs.tenants t WHERE id = $1`,
    [id],
  );
  return row?.tenant;
}

/** Stores in order of id. */
export async function listTenants(
  database: Queryable,
  after: string,
  limit: number | null,
): Promise<Tenant[]> {
  const rows = await database.query<{ tenant: Tenant }>(
    `SELECT ${routine('describe_tenant')}(t) AS tenant FROM storejobs.tenants t
     WHERE id > $1 AND no <> 0 ORDER BY id LIMIT $2`,
    [after, limit],
  );
  return rows.map((row) => row.tenant);
}

/** Makes a store unknown, and returns its number. Null if it already was. */
export const removeTenant = defineRoutine('remove_tenant', { id: 'text' }).returning<number | null>({
  announce: () => [['schedules']],
});

/** Deletes the platform's copies of a removed store's alerts, with their finished jobs. */
export const forgetAlertCopies = defineRoutine('forget_alert_copies', { id: 'text' }).returningHints();

/** Deletes up to `limit` of a removed store's rows from each table. True if more may be left. */
const purgeSome = defineRoutine('purge_tenant', { no: 'int', limit: 'int' }).returning<boolean>({
  announce: () => [['cancel']],
});

/** Deletes a removed store's rows, in short transactions. */
export async function purgeTenant(session: Session, no: number): Promise<void> {
  let more = true;
  while (more) more = await session.call(purgeSome, { no, limit: ROWS_PER_PURGE });
}

/**
 * Purges recently removed stores again, for rows that were in flight at the time, and forgets the stores
 * that have been gone for a day.
 */
export async function purgeRemovedTenants(database: Session & Queryable): Promise<void> {
  const removed = await database.query<{ no: number; old: boolean }>(
    `SELECT no, removed_at < now() - interval '1 day' AS old FROM storejobs.tenants WHERE removed_at IS NOT NULL`,
  );
  for (const { no, old } of removed) {
    await purgeTenant(database, no);
    if (old) await database.query('DELETE FROM storejobs.tenants WHERE no = $1', [no]);
  }
}
