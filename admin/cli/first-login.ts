import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PLATFORM_TENANT_ID } from '../../platform/contract/tenant.js';
import type { Platform } from '../../platform/host/platform.js';
import { generatePassword } from '../access/passwords.js';
import { UserError } from '../actions/accounts.js';
import { Actions, type StoreActions } from '../actions/index.js';
import { makeDataFolder } from './project.js';

const NAME = 'operator';
const ACTOR = { role: 'operator', name: 'storejobs start' } as const;

/** The generated password, or `undefined` if a node that is starting beside this one has just added the user. */
async function issuePassword(
  { users }: StoreActions,
  name: string,
  exists: boolean,
): Promise<string | undefined> {
  const password = generatePassword();
  try {
    await (exists ? users.setPassword(name, password) : users.add({ name, role: 'operator', password }));
    return password;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** Names are unique over all stores, so if a store's user is called "operator", this is "operator-2", and so on. */
async function findOperator({ users }: Actions): Promise<{ name: string; exists: boolean }> {
  for (let number = 1; ; number += 1) {
    const name = number === 1 ? NAME : `${NAME}-${number}`;
    const user = await users.find(name);
    if (user === undefined || user.role === 'operator') return { name, exists: user !== undefined };
  }
}

/**
 * Makes sure that there is an operator, and gives the lines that say how to log in. A generated password is
 * kept in the data folder, for its owner's eyes only, and shown at each start until someone changes it. In
 * production, output that no terminal gets is a log, so it has the password only if a reset asks for one.
 */
export async function prepareLogin(
  platform: Platform,
  folder: string,
  { reset }: { reset: boolean },
): Promise<string[]> {
  const actions = new Actions(platform);
  const system = actions.inStore(ACTOR, PLATFORM_TENANT_ID);
  const file = join(folder, 'first-password');
  const hasOperator = (await system.users.list()).length > 0;
  const { name, exists } = await findOperator(actions);
  let issued = reset || !hasOperator ? await issuePassword(system, name, exists) : undefined;
  if (reset) issued ??= await issuePassword(system, name, true);
  if (issued !== undefined) {
    await makeDataFolder(folder);
    await writeFile(file, issued, { mode: 0o600 });
  }

  const password = issued ?? (await readFile(file, 'utf8').catch(() => ''));
  if (issued !== undefined || (await actions.users.hasPassword(name, password))) {
    const isLogged = process.env['NODE_ENV'] === 'production' && !process.stdout.isTTY;
    return [`  User name: ${name}`, `  Password:  ${isLogged && !reset ? `in the file ${file}` : password}`];
  }
  return ['  Log in with your own password. If it is lost, start once with --reset-password.'];
}
