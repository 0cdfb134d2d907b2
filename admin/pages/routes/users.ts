import { PLATFORM_TENANT_ID } from '../../../platform/contract/tenant.js';
import { generatePassword } from '../../access/passwords.js';
import { type User, USER_LIMITS, UserError } from '../../actions/accounts.js';
import type { Page } from '../web/page.js';
import { found, Refusal } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';
import { askFirst } from './confirm.js';

async function showUsers(page: Page, scope: Scope): Promise<void> {
  const users = (await scope.users.list()).map((user) => ({
    ...user,
    isSelf: user.id === page.user!.id,
    otherRole: { operator: undefined, admin: 'viewer', viewer: 'admin' }[user.role],
  }));
  page.render('users', {
    section: scope.tenantId === PLATFORM_TENANT_ID ? 'operators' : 'users',
    users,
    typed: { name: page.typed?.text('name'), role: page.typed?.text('role') ?? 'admin' },
    ...USER_LIMITS,
  });
}

function revealPassword(page: Page, { name }: User, secret: string): void {
  page.reveal(page.storeUrl(['users']), { text: page.words.t('users.issued', { name }), secret });
}

async function addUser(page: Page, scope: Scope): Promise<void> {
  const role = scope.tenantId === PLATFORM_TENANT_ID ? 'operator' : page.form.text('role');
  const typed = { name: page.form.text('name'), role };
  const chosen = page.form.text('password');
  const password = chosen || generatePassword();
  try {
    const user = await scope.users.add({ ...typed, password });
    if (chosen)
      return page.redirect(page.storeUrl(['users']), { name: 'userAdded', values: { name: user.name } });
    revealPassword(page, user, password);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const field = error.problem.split('_')[0]!;
    page.reopen(page.storeUrl(['users']), { [field]: page.words.t(`users.${error.problem}`, USER_LIMITS) });
  }
}

/** Nobody changes their own account here, which also keeps the last operator from being removed. */
async function otherUser(page: Page, { users }: Scope): Promise<User> {
  const user = found((await users.list()).find(({ id }) => String(id) === page.param('user')));
  if (user.id === page.user!.id) throw new Refusal('forbidden');
  return user;
}

async function changeRole(page: Page, scope: Scope): Promise<void> {
  const user = await otherUser(page, scope);
  const role = page.form.choice('role', ['admin', 'viewer']);
  if (role === undefined || user.role === 'operator') throw new Refusal('bad_request');
  await scope.users.setRole(user.name, role);
  page.redirect(page.storeUrl(['users']), { name: 'roleChanged', values: { name: user.name } });
}

async function resetPassword(page: Page, scope: Scope): Promise<void> {
  const user = await otherUser(page, scope);
  if (askFirst(page, 'resetPassword', { name: user.name }, page.storeUrl(['users']))) return;
  const password = generatePassword();
  await scope.users.setPassword(user.name, password);
  revealPassword(page, user, password);
}

async function removeUser(page: Page, scope: Scope): Promise<void> {
  const user = await otherUser(page, scope);
  if (askFirst(page, 'removeUser', { name: user.name }, page.storeUrl(['users']))) return;
  await scope.users.remove(user.name);
  page.redirect(page.storeUrl(['users']), { name: 'userRemoved', values: { name: user.name } });
}

/** A store's users. The platform's are the operators. */
export const userRoutes = [
  storeRoute('GET /users', 'admin', showUsers),
  storeRoute('POST /users', 'admin', addUser),
  storeRoute('POST /users/:user/role', 'admin', changeRole),
  storeRoute('POST /users/:user/password', 'admin', resetPassword),
  storeRoute('POST /users/:user/remove', 'admin', removeUser),
];
