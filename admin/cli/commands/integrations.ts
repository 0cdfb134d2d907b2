import type { Command } from 'commander';
import type { IntegrationInfo } from '../../../platform/contract/integration.js';
import { isRecord } from '../../../platform/plugins/member-checks.js';
import { MASK } from '../../../platform/support/secrets.js';
import { show } from '../../../platform/support/text.js';
import { fieldsOf, typedText, valueOf } from '../../actions/schema-fields.js';
import { parsePairs, repeated } from '../arguments.js';
import { type Client, named } from '../client.js';
import { readText } from '../data-file.js';
import { mistake, type Outcome } from '../outcome.js';
import { type CommandRunner, storeCommand, type StoreFlag } from '../runner.js';
import { counted, table } from '../terminal.js';

const COUNTING_MS = 60_000;

function settingsInWords({ settings, secrets }: IntegrationInfo): string {
  const plain = Object.entries(settings).map(([name, value]) => `${name}=${typedText(value)}`);
  return [...plain, ...secrets.map((name) => `${name}=${MASK}`)].join(' ');
}

function linesOf(integrations: IntegrationInfo[]): string[] {
  return table(
    integrations,
    {
      ID: ({ id }) => id,
      NAME: ({ name }) => name,
      STATUS: ({ installed }) => (installed ? 'installed' : 'not installed'),
      SETTINGS: settingsInWords,
    },
    'No plugin has an integration.',
  );
}

/** The project's plugins are loaded only if no node has registered the integration. */
async function find(client: Client, typed: string, flags: StoreFlag) {
  const { integrations } = await client.store(flags.store);
  const lookUp = async () => named(await integrations.list(), typed, ({ id }) => id);
  const info =
    (await lookUp()) ?? (await client.registerNew(await client.platform.jobTypes.list()).then(lookUp));
  if (info) return { integrations, info };
  throw mistake(`There is no integration ${show(typed)}. See "storejobs integrations list".`);
}

async function readSettings(file: string): Promise<object> {
  const name = file === '-' ? 'Standard input' : file;
  const text = await readText(file, name);
  let settings: unknown;
  try {
    settings = JSON.parse(text);
  } catch {
    // The parser's message would quote the text, which may be secret.
  }
  if (isRecord(settings)) return settings;
  throw mistake(`${name} must hold one JSON object, such as {"apiKey": "…"}.`);
}

async function list(client: Client, flags: StoreFlag): Promise<Outcome> {
  await client.jobTypes();
  const all = await (await client.store(flags.store)).integrations.list();
  return { json: all, lines: linesOf(all) };
}

type InstallFlags = StoreFlag & { file?: string; unset?: string[] };

async function install(
  client: Client,
  typed: string,
  pairs: string[],
  flags: InstallFlags,
): Promise<Outcome> {
  const { integrations, info } = await find(client, typed, flags);
  const fields = fieldsOf(info.settingsSchema);
  const given = Object.entries(parsePairs(pairs)).map(([name, text]) => {
    const field = fields.find((each) => each.name === name);
    const value = field ? valueOf(field, text) : text;
    return [name, field?.kind === 'choices' && !Array.isArray(value) ? [value] : value] as const;
  });
  const saved = await integrations.install(info.id, {
    ...(flags.file !== undefined && (await readSettings(flags.file))),
    ...Object.fromEntries([...given, ...(flags.unset ?? []).map((name) => [name, null] as const)]),
  });
  return { json: saved, lines: linesOf([saved]) };
}

async function uninstall(
  client: Client,
  typed: string,
  flags: StoreFlag & { yes?: boolean },
): Promise<Outcome> {
  const { integrations, info } = await find(client, typed, flags);
  if (info.installed && !flags.yes) {
    const { jobs, isAll, schedules, dependants } = await integrations.countLosses(info.id, COUNTING_MS);
    const others = dependants.length > 0 ? ` and ${counted(dependants.length, 'job')} waiting for those` : '';
    throw mistake(
      `Uninstalling ${info.name} deletes its settings, stops ${counted(schedules, 'schedule')}, and cancels ` +
        `${isAll ? '' : 'at least '}${counted(jobs, 'job')}${others}. The settings are kept for those jobs' undos, for at most 7 days. Add --yes to go ahead.`,
    );
  }
  const done = await integrations.uninstall(info.id);
  const line = done.wasInstalled
    ? `Uninstalled ${done.name}, and cancelled ${counted(done.cancelled, 'job')}.`
    : `${done.name} was not installed.`;
  return { json: done, lines: [line] };
}

/** `integrations`. */
export function addIntegrationCommands(program: Command, runner: CommandRunner): void {
  const integrations = program
    .command('integrations')
    .description("List, install and uninstall a store's integrations.");
  const command = (usage: string, text: string) => storeCommand(integrations, usage, text);
  command('list', 'List the integrations, with their settings.').action(runner.withClient(list));
  command('install <integration> [key=value...]', 'Install one, or change some of its settings.')
    .option('-f, --file <file>', "settings as a JSON object, or '-' for standard input; use it for secrets")
    .option('--unset <key>', 'remove a setting; may be repeated', repeated)
    .action(runner.withClient(install));
  command('uninstall <integration>', 'Cancel its jobs, and delete its settings.')
    .option('--yes', 'go ahead; without it, the command only says what would be lost')
    .action(runner.withClient(uninstall));
}
