import { routine } from '../../platform/database/routines.js';
import type { Queryable } from '../../platform/database/session.js';

/** An entry of the audit trail. `before` and `after` are any JSON. */
export interface AuditRow {
  id: string;
  at: Date;
  actor: string;
  action: string;
  subject: string;
  before: unknown;
  after: unknown;
}

/** Stores nothing for an unknown store. */
export async function addAuditRow(
  database: Queryable,
  tenantId: string,
  { actor, action, subject, before, after }: Omit<AuditRow, 'id' | 'at'>,
): Promise<void> {
  await database.query(
    `INSERT INTO storejobs.audit_trail (tenant, actor, action, subject, before, after)
     SELECT no, $2, $3, $4, $5, $6 FROM storejobs.tenants WHERE id = $1`,
    [tenantId, actor, action, subject, JSON.stringify(before), JSON.stringify(after)],
  );
}

/** Newest first. With `actions`, only the rows of those. */
export function listAuditRows(
  database: Queryable,
  tenantId: string,
  { before, limit }: { before?: number | undefined; limit: number },
  actions?: readonly string[],
): Promise<AuditRow[]> {
  return database.query<AuditRow>(
    `SELECT id, at, actor, action, subject, before, after FROM ${routine('latest_audit_rows')}($1, $2, $3, $4)`,
    [tenantId, before, limit, actions],
  );
}
