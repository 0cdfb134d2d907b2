// An owner migrates, and a role with rights on data only runs the product. Rights are given on the whole schema,
// so no list of tables can go out of date. What needs the owner is in SECURITY DEFINER routines.
import pg from 'pg';
import { StoreJobsError } from '../contract/errors.js';
import { show } from '../support/text.js';
import type { Database } from './database.js';
import type { Query } from './releases.js';

/** The roles that own the schema's tables and routines. A routine's owner owns the partitions that it makes. */
const OWNERS = `
  SELECT pg_get_userbyid(owner) AS name, pg_has_role(owner, 'USAGE') AS "isOwn" FROM (
    SELECT relowner FROM pg_class WHERE relnamespace = 'storejobs'::regnamespace
    UNION SELECT proowner FROM pg_proc WHERE pronamespace = 'storejobs'::regnamespace
  ) owners(owner)`;

/** The roles that are meant to be able to change whatever tables the schema comes to have. */
const DATA_ROLES = `
  SELECT DISTINCT pg_get_userbyid(grantee) AS name FROM pg_default_acl, aclexplode(defaclacl)
  WHERE defaclnamespace = 'storejobs'::regnamespace AND defaclobjtype = 'r' AND privilege_type = 'DELETE'
    AND grantee <> 0`;

/** Whether PostgreSQL has the right `MAINTAIN`, by which a role may vacuum tables that it does not own. */
export const HAS_MAINTAIN = "current_setting('server_version_num')::int >= 170000";

/** What a role has been given. */
export interface Granted {
  readonly role: string;
  /** If not, the queue's tables are left to autovacuum. */
  readonly mayVacuum: boolean;
}

/** The owners, as those that the current role can act for, and the others. */
async function findOwners(query: Query) {
  const owners = await query<{ name: string; isOwn: boolean }>(OWNERS);
  return {
    own: owners.filter(({ isOwn }) => isOwn).map(({ name }) => name),
    others: owners.filter(({ isOwn }) => !isOwn).map(({ name }) => name),
  };
}

async function grant(query: Query, role: string, owners: readonly string[]): Promise<Granted> {
  const [server] = await query<{ mayVacuum: boolean }>(`SELECT ${HAS_MAINTAIN} AS "mayVacuum"`);
  const { mayVacuum } = server!;
  const rights = {
    TABLES: `SELECT, INSERT, UPDATE, DELETE${mayVacuum ? ', MAINTAIN' : ''}`,
    SEQUENCES: 'USAGE, SELECT',
    FUNCTIONS: 'EXECUTE',
  };
  const grantee = pg.escapeIdentifier(role);
  const makers = owners.map((name) => pg.escapeIdentifier(name)).join();
  await query(`GRANT USAGE ON SCHEMA storejobs TO ${grantee}`);
  for (const [kind, list] of Object.entries(rights)) {
    await query(`GRANT ${list} ON ALL ${kind} IN SCHEMA storejobs TO ${grantee}`);
    await query(
      `ALTER DEFAULT PRIVILEGES FOR ROLE ${makers} IN SCHEMA storejobs GRANT ${list} ON ${kind} TO ${grantee}`,
    );
  }
  return { role, mayVacuum };
}

/** Gives a role all that it needs to run the product, now and after later migrations. It can be repeated. */
export function grantDataRights(database: Database, typed: string): Promise<Granted> {
  return database.atomically(async (session) => {
    const query: Query = (sql) => session.query(sql);
    // SQL folds a name that has no quotes, so whoever typed CREATE ROLE Shop has the role "shop".
    const [role] = await session.query<{ name: string }>(
      'SELECT rolname AS name FROM pg_roles WHERE rolname::text IN ($1::text, lower($1)) ORDER BY rolname <> $1',
      [typed.trim()],
    );
    if (role === undefined) {
      throw new StoreJobsError(
        'invalid_option',
        `PostgreSQL has no role ${show(typed)}. Make it first, with CREATE ROLE.`,
      );
    }
    await query("SELECT pg_advisory_xact_lock(hashtext('storejobs.migrate'))");
    const { own, others } = await findOwners(query);
    // To anyone else, PostgreSQL would only give a warning, and grant nothing.
    if (others.length > 0) {
      throw new StoreJobsError(
        'forbidden',
        `Only the schema's owner can grant rights on it. Connect as ${others.map((name) => show(name)).join(' and ')}.`,
      );
    }
    return grant(query, role.name, own);
  });
}

/** Extends the rights that have been granted to what a migration has just made, whichever role ran it. */
export async function renewGrants(query: Query): Promise<void> {
  const { own, others } = await findOwners(query);
  if (others.length > 0) return;
  for (const { name } of await query<{ name: string }>(DATA_ROLES)) await grant(query, name, own);
}
