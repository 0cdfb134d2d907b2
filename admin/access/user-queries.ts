import type { Queryable } from '../../platform/database/session.js';

/** An operator sees and changes every store. The other two belong to one, and a viewer changes nothing. */
export const ROLES = ['operator', 'admin', 'viewer'] as const;
export type Role = (typeof ROLES)[number];

/** Someone who can log in to the standalone admin. */
export interface User {
  id: number;
  name: string;
  role: Role;
  /** `*` for an operator. */
  tenantId: string;
  lastLoginAt: Date | null;
}

/** What a `User` is read from. The users of a store that is being removed are left out. */
export const USER_COLUMNS = 'u.id, u.name, u.role, store.id AS "tenantId", u.last_login_at AS "lastLoginAt"';
export const USERS = `
  storejobs.users u JOIN storejobs.tenants store ON store.no = coalesce(u.tenant, 0) AND store.id IS NOT NULL`;

/** False if the login is taken, or there is no such store. */
export async function addUser(
  database: Queryable,
  user: Pick<User, 'name' | 'role' | 'tenantId'> & { login: string; passwordHash: string },
): Promise<boolean> {
  const added = await database.query(
    `INSERT INTO storejobs.users (tenant, name, login, role, password_hash)
     SELECT nullif(no, 0), $2, $3, $4, $5 FROM storejobs.tenants WHERE id = $1
     ON CONFLICT (login) DO NOTHING
     RETURNING id`,
    [user.tenantId, user.name, user.login, user.role, user.passwordHash],
  );
  return added.length > 0;
}

/** The user with this login. */
export async function findUser(
  database: Queryable,
  login: string,
): Promise<{ user: User; passwordHash: string } | undefined> {
  const [row] = await database.query<User & { passwordHash: string }>(
    `SELECT ${USER_COLUMNS}, u.password_hash AS "passwordHash" FROM ${USERS} WHERE u.login = $1`,
    [login],
  );
  if (row === undefined) return undefined;
  const { passwordHash, ...user } = row;
  return { user, passwordHash };
}

/** A store's users by name, or for `*` the operators. */
export function listUsers(database: Queryable, tenantId: string): Promise<User[]> {
  return database.query<User>(`SELECT ${USER_COLUMNS} FROM ${USERS} WHERE store.id = $1 ORDER BY u.login`, [
    tenantId,
  ]);
}

/** Also ends the user's sessions. */
export async function setPasswordHash(database: Queryable, id: number, passwordHash: string): Promise<void> {
  await database.query(
    `WITH ended AS (DELETE FROM storejobs.user_sessions WHERE user_id = $1)
     UPDATE storejobs.users SET password_hash = $2 WHERE id = $1`,
    [id, passwordHash],
  );
}

/** For a store's user. Sessions read the role afresh on each request. */
export async function setRole(database: Queryable, id: number, role: Role): Promise<void> {
  await database.query('UPDATE storejobs.users SET role = $2 WHERE id = $1', [id, role]);
}

/** The user's sessions go too. */
export async function removeUser(database: Queryable, id: number): Promise<void> {
  await database.query('DELETE FROM storejobs.users WHERE id = $1', [id]);
}
