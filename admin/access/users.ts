import { tidy } from '../../platform/calendar/typed-text.js';
import { StoreJobsError } from '../../platform/contract/errors.js';
import { PLATFORM_TENANT_ID } from '../../platform/contract/tenant.js';
import type { Queryable } from '../../platform/database/session.js';
import { unknownTenant } from '../../platform/support/checks.js';
import { isLabel, show } from '../../platform/support/text.js';
import { findTenant } from '../../platform/tenants/tenants.js';
import { hashPassword, verifyPassword } from './passwords.js';
import * as stored from './user-queries.js';

export type { Role, User } from './user-queries.js';
export { ROLES } from './user-queries.js';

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

function checkRole(role: string, tenantId: string): stored.Role {
  const allowed: stored.Role[] = tenantId === PLATFORM_TENANT_ID ? ['operator'] : ['admin', 'viewer'];
  const found = allowed.find((name) => name === role);
  if (found) return found;
  throw new UserError('role_invalid', `The role must be ${allowed.join(' or ')} here, not ${show(role)}.`);
}

/** The standalone admin's own users. Operators are the users of the tenant `*`. */
export class Users {
  constructor(private readonly database: Queryable) {}

  /** Names are unique over all stores, since the login page does not ask for a store. */
  async add(details: {
    tenantId: string;
    name: string;
    role: string;
    password: string;
  }): Promise<stored.User> {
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
    if (await stored.addUser(this.database, { tenantId, name, login: loginOf(name), role, passwordHash })) {
      return (await this.find(name))!;
    }
    if ((await findTenant(this.database, tenantId)) === undefined) throw unknownTenant(tenantId);
    throw new UserError('name_taken', `The name ${show(name)} is taken. Choose another.`);
  }

  async find(name: string): Promise<stored.User | undefined> {
    return (await stored.findUser(this.database, loginOf(name)))?.user;
  }

  list(tenantId: string): Promise<stored.User[]> {
    return stored.listUsers(this.database, tenantId);
  }

  /** Not throttled, so not for passwords that come over the network. */
  async hasPassword(name: string, password: string): Promise<boolean> {
    return verifyPassword(password, (await stored.findUser(this.database, loginOf(name)))?.passwordHash);
  }

  /** Logs the user out everywhere. */
  async setPassword(user: stored.User, password: string): Promise<void> {
    await stored.setPasswordHash(this.database, user.id, await hashPassword(checkPassword(password)));
  }

  async setRole(user: stored.User, role: string): Promise<void> {
    await stored.setRole(this.database, user.id, checkRole(role, user.tenantId));
  }

  /** Logs the user out everywhere. */
  remove(user: stored.User): Promise<void> {
    return stored.removeUser(this.database, user.id);
  }
}
