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
