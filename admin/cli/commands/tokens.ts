import { type Command, Option } from 'commander';
import { PLATFORM_TENANT_ID } from '../../../platform/contract/tenant.js';
import type { StoreActions } from '../../actions/index.js';
import type { ApiToken, NewToken } from '../../actions/tokens.js';
import { parseDuration, parseInstant, repeated } from '../arguments.js';
import type { Client } from '../client.js';
import { mistake, type Outcome } from '../outcome.js';
import { type CommandRunner, storeCommand, type StoreFlag } from '../runner.js';
import { brief, table, textOf } from '../terminal.js';

interface TokenFlags extends StoreFlag {
  readOnly?: boolean;
  merchant?: boolean;
  job?: string[];
  routingKey?: string[];
  expiresAt?: Date;
  expiresIn?: number;
}

/** Naming either kind of scope leaves none of the other, so that a token for one job cannot publish everything. */
async function scopesOf(client: Client, { job, routingKey }: TokenFlags): Promise<Partial<NewToken>> {
  if (job === undefined && routingKey === undefined) return {};
  const jobTypeIds = [];
  for (const name of job ?? []) jobTypeIds.push((await client.jobType(name)).jobTypeId);
  return { jobTypeIds, routingKeys: routingKey ?? [] };
}

function expiryOf({ expiresAt, expiresIn }: TokenFlags): Date | undefined {
  if (expiresIn === undefined) return expiresAt;
  const at = new Date(Date.now() + expiresIn);
  if (at.getUTCFullYear() <= 9999) return at;
  throw mistake('--expires-in is too long. Leave it out for a token that never expires.');
}

const listed = (items: readonly string[] | null) =>
  items === null ? 'all' : brief(items.join(', ')) || 'none';

async function linesOf({ plugins, tokens }: StoreActions, all: readonly ApiToken[]): Promise<string[]> {
  const names = new Map((await plugins.types()).map(({ id, name }) => [id, name]));
  return table(
    all,
    {
      ID: (token) => token.id,
      NAME: (token) => token.name,
      SECRET: (token) => `…${token.ending}`,
      ACCESS: (token) => (token.readOnly ? 'read' : 'read and write'),
      REACH: (token) => token.reach,
      'JOB TYPES': (token) => listed(token.jobTypeIds?.map((id) => names.get(id) ?? id) ?? null),
      'ROUTING KEYS': (token) => listed(tokens.publishableBy(token)),
      EXPIRES: (token) => textOf(token.expiresAt ?? 'never') + (token.isExpired ? ' (expired)' : ''),
      'LAST USED': (token) => token.lastUsedAt,
    },
    'This store has no tokens.',
  );
}

async function addToken(client: Client, name: string, flags: TokenFlags): Promise<Outcome> {
  const store = await client.store(flags.store);
  if (store.tenantId === PLATFORM_TENANT_ID)
    throw mistake('A token belongs to one store. Name it with --store.');
  const { token, secret } = await store.tokens.create({
    name,
    readOnly: flags.readOnly,
    reach: flags.merchant ? 'merchant' : 'operator',
    expiresAt: expiryOf(flags),
    ...(await scopesOf(client, flags)),
  });
  const lines = [
    `Added the token "${token.name}" to the store "${store.tenantId}".`,
    ...(await linesOf(store, [token])),
    `Secret (shown only now): ${secret}`,
  ];
  return { json: { ...token, secret }, lines };
}

async function listTokens(client: Client, flags: StoreFlag): Promise<Outcome> {
  const store = await client.store(flags.store);
  const tokens = (await store.tokens.list()).map(({ mayManage: _always, ...token }) => token);
  return { json: tokens, lines: await linesOf(store, tokens) };
}

async function revokeToken(client: Client, id: string, flags: StoreFlag): Promise<Outcome> {
  const { tokens } = await client.store(flags.store);
  const token = await tokens.revoke(id.trim());
  if (token === undefined)
    throw mistake('This store has no token with that id. See "storejobs tokens list".');
  return { json: token, lines: [`The token "${token.name}" no longer works.`] };
}

/** `tokens`. */
export function addTokenCommands(program: Command, runner: CommandRunner): void {
  const tokens = program.command('tokens').description("Manage a store's tokens for the HTTP API.");
  const add = (usage: string, text: string) => storeCommand(tokens, usage, text);
  add('add <name>', 'Add a token, and show its secret once.')
    .option('--read-only', 'it can change nothing')
    .option('--merchant', 'it can do only what merchants may; use this for a token that you hand to one')
    .option('--job <job>', 'it can use this job type, by name or type ID; repeat it for more', repeated)
    .option(
      '--routing-key <pattern>',
      'it can publish these events, such as cart.*; repeat it for more',
      repeated,
    )
    .addOption(
      new Option('--expires-at <time>', 'it ends at this time, such as 2030-01-31T09:00+01:00')
        .argParser(parseInstant)
        .conflicts('expiresIn'),
    )
    .option('--expires-in <duration>', 'it ends this long from now, such as 90d', parseDuration)
    .addHelpText(
      'after',
      '\nWith --job or --routing-key, it can use only the job types and routing keys that are named.' +
        "\n\nExample:\n  storejobs tokens add Warehouse --store acme --job sync-stock --routing-key 'stock.*' --expires-in 90d",
    )
    .action(runner.withClient(addToken));
  add('list', 'List the tokens.').action(runner.withClient(listTokens));
  add('revoke <id>', 'End a token, on every node at once.').action(runner.withClient(revokeToken));
}
