import { isDeepStrictEqual } from 'node:util';
import type { Command } from 'commander';
import { isStoreJobsError, StoreJobsError } from '../../../platform/contract/errors.js';
import { PLATFORM_TENANT_ID, type Tenant } from '../../../platform/contract/tenant.js';
import type { Actions } from '../actions.js';
import type { Client } from '../client.js';
import { mistake, type Outcome } from '../outcome.js';
import { table } from '../terminal.js';

type Details = { name?: string; timeZone?: string };

const statusOf = ({ suspended }: Tenant): 'suspended' | 'active' => (suspended ? 'suspended' : 'active');

function linesOf(tenants: Tenant[]): string[] {
  return table(
    tenants,
    {
      ID: (tenant) => tenant.id,
      NAME: (tenant) => tenant.name,
      ZONE: (tenant) => tenant.timeZone,
      STATUS: statusOf,
    },
    'There are no stores yet. Add one with: storejobs stores add <id>',
  );
}

const outcomeOf = (tenant: Tenant): Outcome => ({ json: tenant, lines: linesOf([tenant]) });

async function existing(client: Client, id: string) {
  const store = await client.store(id);
  if (store.tenantId === PLATFORM_TENANT_ID) throw mistake("'*' is the platform, not a store.");
  return { store, tenant: (await client.platform.tenants.get(store.tenantId))! };
}

const detailsOf = ({ name, timeZone }: Tenant) => ({ name, timeZone });

function inCommandWords(error: unknown): never {
  if (!isStoreJobsError(error, 'tenant_exists')) throw error;
  throw new StoreJobsError(error.code, error.message.replace('tenants.update', '"storejobs stores set"'));
}

async function add(client: Client, typed: string, details: Details): Promise<Outcome> {
  const { tenants } = client.platform;
  const id = typed.trim();
  const isNew = (await tenants.get(id)) === undefined;
  const tenant = await tenants.add({ id, ...details }).catch(inCommandWords);
  if (isNew) {
    const store = await client.store(id);
    await store.record({ action: 'store.add', subject: tenant.name, after: detailsOf(tenant) });
  }
  return outcomeOf(tenant);
}

async function set(client: Client, id: string, details: Details): Promise<Outcome> {
  if (Object.keys(details).length === 0) throw mistake('Give --name, --time-zone or both.');
  const { store, tenant } = await existing(client, id);
  const now = await client.platform.tenants.update(tenant.id, details);
  const [before, after] = [detailsOf(tenant), detailsOf(now)];
  if (!isDeepStrictEqual(before, after)) {
    await store.record({ action: 'store.set', subject: now.name, before, after });
  }
  return outcomeOf(now);
}

async function list(client: Client): Promise<Outcome> {
  const tenants = await client.platform.tenants.list();
  return { json: tenants, lines: linesOf(tenants) };
}

function switching(change: 'suspend' | 'resume') {
  return async (client: Client, id: string): Promise<Outcome> => {
    const { store, tenant } = await existing(client, id);
    const now = await client.platform.tenants[change](tenant.id);
    if (now.suspended !== tenant.suspended) {
      const [before, after] = [statusOf(tenant), statusOf(now)].map((status) => ({ status }));
      await store.record({ action: `store.${change}`, subject: now.name, before, after });
    }
    return outcomeOf(now);
  };
}

/** `stores`. */
export function addStoreCommands(program: Command, actions: Actions): void {
  const stores = program.command('stores').description('Add, list, change and suspend stores.');
  const withDetails = (usage: string, text: string) =>
    stores
      .command(usage)
      .description(text)
      .option('--name <name>', 'as the admin shows it')
      .option('--time-zone <zone>', 'that its schedules are read in, such as Europe/Istanbul');

  withDetails('add <id>', 'Add a store. By default its name is its id, and its zone UTC.').action(
    actions.withClient(add),
  );
  withDetails('set <id>', "Change a store's name or zone.").action(actions.withClient(set));
  stores.command('list').description('List the stores.').action(actions.withClient(list));
  stores
    .command('suspend <id>')
    .description("Stop a store's schedules and hold its jobs.")
    .action(actions.withClient(switching('suspend')));
  stores
    .command('resume <id>')
    .description('End a suspension.')
    .action(actions.withClient(switching('resume')));
}
