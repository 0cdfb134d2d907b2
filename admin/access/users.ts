import { tidy } from '../../platform/calendar/typed-text.js';
import { StoreJobsError } from '../../platform/contract/errors.js';
import { PLATFORM_TENANT_ID } from '../../platform/contract/tenant.js';
import type { Queryable, Session } from '../../platform/database/session.js';
import { isLabel, show } from '../../platform/support/text.js';
import { refuseAbsent } from '../../platform/tenants/departures.js';
import { findTenant } from '../../platform/tenants/tenants.js';
import { hashPassword, verifyPassword } from './passwords.js';
import { findUser, type Role, type User, USER_COLUMNS, USERS } from './user-queries.js';

/** The bounds of names and passwords, in characters. */
export const USER_LIMITS = { longestName: 100, shortestPassword: 10, longestPassword: 200 } as const;

/** A refused user or password. `problem` says the same as the message, for translation. */
export class UserError extends StoreJobsError {
  constructor(
    readonly problem: 'name_invalid' | 'name_taken' | 'role_invalid' | 'password_length',
    message: string,
  ) {
    super('invalid_option', message);
  }
}

/** The form in which names are compared: letter case, width and stray spaces make no difference. */
export function loginOf(name: string): string {
  return tidy(name).toLowerCase();
}

function checkPassword(password: string): string {
  const { shortestPassword, longestPassword } = USER_LIMITS;
  if (password.length >= shortestPassword && password.length <= longestPassword) return password;
  throw new UserError(
    'password_length',
    `A password must have ${shortestPassword} to ${longestPassword} characters.`,
  );
}

function checkRole(role: string, tenantId: string): Role {
  const allowed: Role[] = tenantId === PLATFORM_TENANT_ID ? ['operator'] : ['admin', 'viewer'];
  const found = allowed.find((name) => name === role);
  if (found) return found;
  throw new UserError('role_invalid', `The role must be ${allowed.join(' or ')} here, not ${show(role)}.`);
}

/** The standalone admin's own users. Operators are the users of the tenant `*`. */
export class Users {
  constructor(private readonly database: Session & Queryable) {}

  /** Names are unique over all stores, since the login page does not ask for a store. */
  async add(details: { tenantId: string; name: string; role: string; password: string }): Promise<User> {
    const { tenantId } = details;
    const name = tidy(details.name);
    if (!isLabel(name, USER_LIMITS.longestName)) {
      throw new UserError(
        'name_invalid',
        `A user needs a name of at most ${USER_LIMITS.longestName} characters.`,
      );
    }
    const role = checkRole(details.role, tenantId);
    const passwordHash = await hashPassword(checkPassword(details.password));
    const added = await this.database.query(
      `INSERT INTO storejobs.users (tenant, name, login, role, password_hash)
       SELECT nullif(no, 0), $2, $3, $4, $5 FROM storejobs.tenants WHERE id = $1
       ON CONFLICT (login) DO NOTHING
       RETURNING id`,
      [tenantId, name, loginOf(name), role, passwordHash],
    );
    if (added.length > 0) return (await this.find(name))!;
    if ((await findTenant(this.database, tenantId)) === undefined)
      await refuseAbsent(this.database, tenantId);
    throw new UserError('name_taken', `The name ${show(name)} is taken. Choose another.`);
  }

  async find(name: string): Promise<User | undefined> {
    return (await findUser(this.database, loginOf(name)))?.user;
  }

  list(tenantId: string): Promise<User[]> {
    return this.database.query(`SELECT ${USER_COLUMNS} FROM ${USERS} WHERE store.id = $1 ORDER BY u.login`, [
      tenantId,
    ]);
  }

  /** Not throttled, so not for passwords that come over the network. */
  async hasPassword(name: string, password: string): Promise<boolean> {
    return verifyPassword(password, (await findUser(this.database, loginOf(name)))?.passwordHash);
  }

  /** Logs the user out everywhere. */
  async setPassword(user: User, password: string): Promise<void> {
    await this.database.query(
      `WITH ended AS (DELETE FROM storejobs.user_sessions WHERE user_id = $1)
       UPDATE storejobs.users SET password_hash = $2 WHERE id = $1`,
      [user.id, await hashPassword(checkPassword(password))],
    );
  }

  async setRole(user: User, role: string): Promise<void> {
    const checked = checkRole(role, user.tenantId);
    await this.database.query('UPDATE storejobs.users SET role = $2 WHERE id = $1', [user.id, checked]);
  }

  /** Logs the user out everywhere. */
  async remove(user: User): Promise<void> {
    await this.database.query('DELETE FROM storejobs.users WHERE id = $1', [user.id]);
  }
}
