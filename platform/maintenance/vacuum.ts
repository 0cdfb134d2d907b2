import { HAS_MAINTAIN } from '../database/grants.js';
import type { Queryable } from '../database/session.js';

/** The queue's tables that need a vacuum. They are known by `vacuum_truncate=false`, which only they have. */
const DUE_TABLES = `
  SELECT format('%I.%I', s.schemaname, s.relname) AS name
  FROM pg_class c JOIN pg_stat_user_tables s ON s.relid = c.oid
  WHERE c.relnamespace = 'storejobs'::regnamespace AND 'vacuum_truncate=false' = ANY (c.reloptions)
    AND (pg_has_role(c.relowner, 'USAGE') OR pg_has_role('pg_database_owner', 'USAGE')
      OR CASE WHEN ${HAS_MAINTAIN} THEN has_table_privilege(c.oid, 'MAINTAIN') END)
    AND s.n_dead_tup > 5000 + greatest(c.reltuples, 0) / 10
    AND coalesce(greatest(s.last_vacuum, s.last_autovacuum), '-infinity') < now() - $1 * interval '1 ms'`;

/** Vacuums the queue's tables that have many dead rows, unless someone is at it or has been in the last `freshMs`. */
export async function vacuumQueue(database: Queryable, freshMs: number): Promise<void> {
  for (const { name } of await database.query<{ name: string }>(DUE_TABLES, [freshMs])) {
    await database.query(`VACUUM (SKIP_LOCKED, PARALLEL 0) ${name}`);
  }
}
