import type { Command } from 'commander';
import { isStoreJobsError, StoreJobsError } from '../../../platform/contract/errors.js';
import { PLATFORM_TENANT_ID, type Tenant } from '../../../platform/contract/tenant.js';
import { show } from '../../../platform/support/text.js';
import type { StoreDetails } from '../../actions/store-settings.js';
import type { Client } from '../client.js';
import { mistake, type Outcome } from '../outcome.js';
import type { CommandRunner } from '../runner.js';
import { table } from '../terminal.js';
import { addTransferCommands, moveInWords } from './transfers.js';

function linesOf(tenants: Tenant[]): string[] {
  return table(
    tenants,
    {
      ID: (tenant) => tenant.id,
      NAME: (tenant) => tenant.name,
      ZONE: (tenant) => tenant.timeZone,
      STATUS: (tenant) => (tenant.suspended ? 'suspended' : 'active'),
    },
    'There are no stores yet. Add one with: storejobs stores add <id>',
  );
}

const outcomeOf = (tenant: Tenant): Outcome => ({ json: tenant, lines: linesOf([tenant]) });

async function settingsOf(client: Client, id: string) {
  const { tenantId, settings } = await client.store(id);
  if (tenantId === PLATFORM_TENANT_ID) throw mistake("'*' is the platform, not a store.");
  return settings;
}

async function add({ actions, actor }: Client, typed: string, details: StoreDetails): Promise<Outcome> {
  const id = typed.trim();
  try {
    return outcomeOf(await actions.inStore(actor, id).settings.add(details));
  } catch (error) {
    if (!isStoreJobsError(error, 'tenant_exists')) throw error;
    const wayOut = 'Change it with "storejobs stores set".';
    throw new StoreJobsError(
      error.code,
      `The store ${show(id)} already exists with another name or zone. ${wayOut}`,
    );
  }
}

async function set(client: Client, id: string, details: StoreDetails): Promise<Outcome> {
  if (Object.keys(details).length === 0) throw mistake('Give --name, --time-zone or both.');
  return outcomeOf(await (await settingsOf(client, id)).setDetails(details));
}

async function list(client: Client): Promise<Outcome> {
  const tenants = await client.platform.tenants.list();
  const moves = await client.actions.acrossStores(client.actor).moves();
  return { json: tenants, lines: [...linesOf(tenants), ...moves.map(moveInWords)] };
}

function switching(change: 'suspend' | 'resume') {
  return async (client: Client, id: string) => outcomeOf(await (await settingsOf(client, id))[change]());
}

/** `stores`. */
export function addStoreCommands(program: Command, runner: CommandRunner): void {
  const stores = program.command('stores').description('Add, list, change, suspend and move stores.');
  const withDetails = (usage: string, text: string) =>
    stores
      .command(usage)
      .description(text)
      .option('--name <name>', 'as the admin shows it')
      .option('--time-zone <zone>', 'that its schedules are read in, such as Europe/Istanbul');

  withDetails('add <id>', 'Add a store. By default its name is its id, and its zone UTC.').action(
    runner.withClient(add),
  );
  withDetails('set <id>', "Change a store's name or zone.").action(runner.withClient(set));
  stores.command('list').description('List the stores.').action(runner.withClient(list));
  stores
    .command('suspend <id>')
    .description("Stop a store's schedules and hold its jobs.")
    .action(runner.withClient(switching('suspend')));
  stores
    .command('resume <id>')
    .description('End a suspension.')
    .action(runner.withClient(switching('resume')));
  addTransferCommands(stores, runner);
}
