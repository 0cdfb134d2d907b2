import { StoreJobsError } from '../../platform/contract/errors.js';
import { show } from '../../platform/support/text.js';
import type { AuditChange } from '../access/audit-trail.js';
import type { Role, User } from '../access/user-queries.js';
import { Users } from '../access/users.js';
import type { ActionContext } from './context.js';

export { SESSION_MS } from '../access/sessions.js';
export { type Role, ROLES, type User } from '../access/user-queries.js';
export { USER_LIMITS, UserError } from '../access/users.js';

type UserChange = Omit<AuditChange, 'subject'> | undefined;

/** A store's users. The platform's are the operators. */
export function userActions(context: ActionContext) {
  const { tenantId } = context;

  /** `work` gives what it has changed, if anything. */
  function changeUser(needs: Role, name: string, work: (users: Users, user: User) => Promise<UserChange>) {
    return context.change(needs, async (transaction, record) => {
      const users = new Users(transaction);
      const user = await users.find(name);
      if (user?.tenantId !== tenantId)
        throw new StoreJobsError('unknown_user', `There is no user ${show(name)}.`);
      const change = await work(users, user);
      if (change) await record(transaction, { ...change, subject: user.name });
    });
  }

  return {
    async list() {
      context.require('admin');
      return new Users(context.database).list(tenantId);
    },

    add: (details: { name: string; role: string; password: string }) =>
      context.change('admin', async (transaction, record) => {
        const user = await new Users(transaction).add({ ...details, tenantId });
        await record(transaction, { action: 'user.add', subject: user.name, after: { role: user.role } });
        return user;
      }),

    /** Anyone may change their own. */
    setPassword: (name: string, password: string) =>
      changeUser(name === context.actor.name ? 'viewer' : 'admin', name, async (users, user) => {
        await users.setPassword(user, password);
        return { action: 'user.password' };
      }),

    setRole: (name: string, role: Role) =>
      changeUser('admin', name, async (users, user) => {
        if (role === user.role) return undefined;
        await users.setRole(user, role);
        return { action: 'user.role', before: { role: user.role }, after: { role } };
      }),

    remove: (name: string) =>
      changeUser('admin', name, async (users, user) => {
        await users.remove(user);
        return { action: 'user.remove', before: { role: user.role } };
      }),
  };
}
