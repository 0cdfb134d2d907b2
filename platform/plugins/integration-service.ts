import { isDeepStrictEqual } from 'node:util';
import type { IntegrationInfo, IntegrationService } from '../contract/integration.js';
import { defineRoutine } from '../database/define-routine.js';
import type { AtomicSession, Session } from '../database/session.js';
import type { KeyRing } from '../support/key-ring.js';
import {
  findIntegration,
  type ListedIntegration,
  listIntegrations,
  plainSettings,
  trySave,
} from './installations.js';

const JOBS_PER_STATEMENT = 2000;

const unfinishedJobs = defineRoutine('unfinished_jobs_of', { tenantId: 'tenant', types: 'int[]' }).returning<
  number[]
>();

const cancel = defineRoutine('cancel_uninstalled', {
  tenantId: 'tenant',
  ids: 'bigint[]',
}).returningWithHints<{
  cancelled: number;
}>();

const remove = defineRoutine('remove_installation', {
  tenantId: 'text',
  integration: 'int',
}).returningHints();

/** Deletes the settings of uninstalled integrations, once no undo can need them. */
export const forgetUninstalled = defineRoutine('forget_uninstalled', {}).returningHints();

/** An integration as callers see it, without its secrets. */
export function integrationInfo({ integration, types, row }: ListedIntegration): IntegrationInfo {
  const { id, name, description, settingsSchema, secretFields } = integration;
  // A setting may have become secret since it was saved.
  const plain = Object.entries(row ? plainSettings(row) : {});
  return {
    id,
    name,
    description,
    settingsSchema: settingsSchema ?? undefined,
    jobTypeIds: types.map((type) => type.id),
    installed: row !== null,
    settings: Object.fromEntries(plain.filter(([field]) => !secretFields.includes(field))),
    secrets: [
      ...(row?.secretFields ?? []),
      ...plain.map(([field]) => field).filter((field) => secretFields.includes(field)),
    ],
    savedAt: row ? new Date(row.savedAt) : undefined,
  };
}

/** Installs an integration or changes its settings. `changed` names the settings that now differ. */
export async function install(
  session: Session,
  keys: KeyRing,
  tenantId: string,
  ref: unknown,
  changes: unknown,
) {
  for (;;) {
    const read = await findIntegration(session, tenantId, ref);
    const saved = await trySave(session, keys, tenantId, read, { changes, release: true });
    if (saved === undefined) continue;
    const { row, before, after } = saved;
    const changed = Object.keys({ ...before, ...after }).filter(
      (field) => !isDeepStrictEqual(before[field], after[field]),
    );
    return { info: integrationInfo({ ...read, row }), isNew: read.row === null, changed };
  }
}

/** The ids of a store's unfinished jobs of these types, in parts that each suit one statement. */
export async function* unfinishedJobIds(
  session: Session,
  tenantId: string,
  types: readonly { no: number }[],
) {
  const ids = await session.call(unfinishedJobs, { tenantId, types: types.map(({ no }) => no) });
  for (let from = 0; from < ids.length; from += JOBS_PER_STATEMENT)
    yield ids.slice(from, from + JOBS_PER_STATEMENT);
}

/** Call it in a transaction. Gives how many jobs of each type it cancelled, or `undefined` if it was not installed. */
export async function uninstall(
  transaction: Session,
  tenantId: string,
  { integration, types, row }: ListedIntegration,
) {
  if (row === null) return undefined;
  const counts: { jobTypeId: string; cancelled: number }[] = [];
  for (const type of types) {
    let cancelled = 0;
    for await (const ids of unfinishedJobIds(transaction, tenantId, [type])) {
      cancelled += (await transaction.call(cancel, { tenantId, ids })).cancelled;
    }
    counts.push({ jobTypeId: type.id, cancelled });
  }
  // This comes last because it locks the store, and a large backlog takes a while.
  await transaction.call(remove, { tenantId, integration: integration.no });
  return counts;
}

/** One store's `integrations`. */
export function createIntegrationService(
  database: AtomicSession,
  keys: KeyRing,
  tenantId: string,
): IntegrationService {
  return {
    list: async () => (await listIntegrations(database, tenantId)).map(integrationInfo),
    install: async (ref, settings = {}) => (await install(database, keys, tenantId, ref, settings)).info,
    async uninstall(ref) {
      const found = await findIntegration(database, tenantId, ref);
      const counts = await database.atomically((transaction) => uninstall(transaction, tenantId, found));
      return { cancelled: (counts ?? []).reduce((sum, { cancelled }) => sum + cancelled, 0) };
    },
  };
}
