import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PLATFORM_TENANT_ID } from '../../platform/contract/tenant.js';
import { CORE, type Platform } from '../../platform/host/platform.js';
import { AuditTrail } from '../access/audit-trail.js';
import { generatePassword } from '../access/passwords.js';
import { UserError, Users } from '../access/users.js';
import { makeDataFolder } from './project.js';

const NAME = 'operator';
const ACTOR = 'storejobs start';

/** The generated password, or `undefined` if a node that is starting beside this one has just added the user. */
async function issuePassword(platform: Platform, users: Users): Promise<string | undefined> {
  const password = generatePassword();
  const audit = new AuditTrail(platform[CORE].database, PLATFORM_TENANT_ID);
  const existing = await users.find(NAME);
  if (existing?.role === 'operator') {
    await users.setPassword(existing, password);
    await audit.record(ACTOR, { action: 'user.password', subject: NAME });
    return password;
  }
  try {
    await users.add({ tenantId: PLATFORM_TENANT_ID, name: NAME, role: 'operator', password });
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
  await audit.record(ACTOR, { action: 'user.add', subject: NAME, after: { role: 'operator' } });
  return password;
}

/**
 * Makes sure that there is an operator, and gives the lines that say how to log in. A generated password is
 * kept in the data folder, for its owner's eyes only, and shown at each start until someone changes it.
 */
export async function prepareLogin(
  platform: Platform,
  folder: string,
  { reset }: { reset: boolean },
): Promise<string[]> {
  const users = new Users(platform[CORE].database);
  const file = join(folder, 'first-password');
  const hasOperator = (await users.list(PLATFORM_TENANT_ID)).length > 0;
  const issued = reset || !hasOperator ? await issuePassword(platform, users) : undefined;
  if (issued !== undefined) {
    await makeDataFolder(folder);
    await writeFile(file, issued, { mode: 0o600 });
  }

  const password = issued ?? (await readFile(file, 'utf8').catch(() => ''));
  if (issued !== undefined || (await users.hasPassword(NAME, password))) {
    return [`  User name: ${NAME}`, `  Password:  ${password}`];
  }
  return ['  Log in with your own password. If it is lost, start once with --reset-password.'];
}
