import { text } from 'node:stream/consumers';
import { type Command, Option } from 'commander';
import { show } from '../../../platform/calendar/typed-text.js';
import { PLATFORM_TENANT_ID } from '../../../platform/contract/tenant.js';
import { generatePassword } from '../../access/passwords.js';
import { type Role, ROLES, type User } from '../../actions/accounts.js';
import type { Client } from '../client.js';
import { mistake, type Outcome } from '../outcome.js';
import { type CommandRunner, storeCommand, type StoreFlag } from '../runner.js';
import { table } from '../terminal.js';

const PASSWORD_OPTION = [
  '--password-stdin',
  'read the password from standard input, rather than make one',
] as const;

interface PasswordFlag {
  passwordStdin?: boolean;
}

const shownUser = ({ name, role, tenantId }: User) => ({ name, role, tenantId });

/** A password is never an argument, where other users of the machine could read it. */
async function passwordBy({ passwordStdin }: PasswordFlag): Promise<string> {
  return passwordStdin ? (await text(process.stdin)).replace(/\r?\n$/, '') : generatePassword();
}

function withPassword(user: User, said: string, password: string, { passwordStdin }: PasswordFlag): Outcome {
  if (passwordStdin) return { json: shownUser(user), lines: [said] };
  return { json: { ...shownUser(user), password }, lines: [said, `Password (shown only now): ${password}`] };
}

async function existingUser(client: Client, name: string) {
  const user = await client.actions.users.find(name);
  if (user === undefined) throw mistake(`There is no user "${show(name)}". See "storejobs users list".`);
  return { user, users: (await client.store(user.tenantId)).users };
}

async function addUser(client: Client, name: string, flags: StoreFlag & PasswordFlag & { role: Role }) {
  const { role } = flags;
  const store = await client.store(flags.store ?? (role === 'operator' ? PLATFORM_TENANT_ID : undefined));
  const password = await passwordBy(flags);
  const user = await store.users.add({ name, role, password });
  const where = role === 'operator' ? 'every store' : `the store "${store.tenantId}"`;
  return withPassword(user, `Added "${user.name}" as ${role} of ${where}.`, password, flags);
}

async function listUsers(client: Client, flags: StoreFlag): Promise<Outcome> {
  const store = await client.store(flags.store);
  const users = (await store.users.list()).map(shownUser);
  const none = "There are no users here. The operators are under --store '*'.";
  return { json: users, lines: table(users, { NAME: (user) => user.name, ROLE: (user) => user.role }, none) };
}

async function setPassword(client: Client, name: string, flags: PasswordFlag): Promise<Outcome> {
  const { users, user } = await existingUser(client, name);
  const password = await passwordBy(flags);
  await users.setPassword(user.name, password);
  return withPassword(user, `"${user.name}" has a new password, and is logged out.`, password, flags);
}

async function removeUser(client: Client, name: string): Promise<Outcome> {
  const { users, user } = await existingUser(client, name);
  await users.remove(user.name);
  return { json: shownUser(user), lines: [`Removed "${user.name}".`] };
}

/** `users`. */
export function addUserCommands(program: Command, runner: CommandRunner): void {
  const users = program.command('users').description("Manage the admin's users.");
  storeCommand(users, 'add <name>', "Add a store's user, or an operator of all stores.")
    .addOption(new Option('--role <role>', 'what they may do').choices(ROLES).default('admin'))
    .option(...PASSWORD_OPTION)
    .action(runner.withClient(addUser));
  storeCommand(users, 'list', "List a store's users, or the platform's operators.").action(
    runner.withClient(listUsers),
  );
  users
    .command('password <name>')
    .description('Give a user a new password.')
    .option(...PASSWORD_OPTION)
    .action(runner.withClient(setPassword));
  users.command('remove <name>').description('Remove a user.').action(runner.withClient(removeUser));
}
