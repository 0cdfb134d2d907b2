import { finalError, StoreJobsError } from '../contract/errors.js';
import type { IntegrationSettings } from '../contract/integration.js';
import { PLATFORM_TENANT_ID } from '../contract/tenant.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { unknownTenant } from '../support/checks.js';
import type { KeyRing } from '../support/key-ring.js';
import { show } from '../support/text.js';
import { isIntegrationId } from './check-integration.js';
import type { StoredIntegration } from './integrations.js';
import { changedSettings } from './settings-schema.js';

/** A store's settings for one integration, as they are stored. */
export interface InstallationRow {
  tenant: number;
  tenantId: string;
  integration: number;
  integrationId: string;
  version: number;
  /** The JSON of those that are not secret. */
  settings: string;
  /** The sealed JSON of the others, which `secretFields` names. */
  secrets: string | null;
  secretFields: string[];
  savedAt: number;
  isUninstalled: boolean;
}

/** An integration, its job types, and one store's settings if that has installed it. */
export interface ListedIntegration {
  integration: StoredIntegration;
  /** `hidden` is whether merchants may not see the type. */
  types: { no: number; id: string; name: string; hidden: boolean }[];
  row: InstallationRow | null;
  /** The settings from before an uninstall, while the jobs that it has cancelled may need them. */
  keptForUndos: InstallationRow | null;
}

const list = defineRoutine('list_integrations', { tenantId: 'tenant', id: 'text?' }).returning<
  ListedIntegration[] | null
>();

const save = defineRoutine('save_installation', {
  tenantId: 'text',
  integration: 'int',
  version: 'bigint?',
  settings: 'text',
  secrets: 'text?',
  secretFields: 'text[]',
  release: 'boolean',
}).returningWithHints<{ row: InstallationRow } | null>();

/** The refusal of work in a store that lacks the job type's integration. */
export function notInstalled(tenantId: string, { name }: Pick<StoredIntegration, 'name'>): StoreJobsError {
  const message = `The store ${show(tenantId)} has not installed "${name}", which this job needs. Install it first.`;
  return finalError('not_installed', message);
}

/** The answer for an integration that does not exist, or that someone may not see. */
export function unknownIntegration(id: unknown): StoreJobsError {
  return new StoreJobsError('unknown_integration', `No plugin has the integration ${show(id)}.`);
}

/** All that a store could install, or only the one with this ID. The platform itself can install none. */
export async function listIntegrations(session: Session, tenantId: string, id?: string) {
  if (tenantId === PLATFORM_TENANT_ID) return [];
  const listed = await session.call(list, { tenantId, id });
  if (listed === null) throw unknownTenant(tenantId);
  return listed;
}

/** Finds an integration by its object or ID, or throws `unknown_integration`. */
export async function findIntegration(session: Session, tenantId: string, ref: unknown) {
  if (tenantId === PLATFORM_TENANT_ID) {
    throw new StoreJobsError(
      'unknown_integration',
      'Only a store has integrations, and the platform is not one.',
    );
  }
  const id: unknown = typeof ref === 'string' ? ref : (ref as { id?: unknown } | undefined)?.id;
  const [found] = isIntegrationId(id) ? await listIntegrations(session, tenantId, id) : [];
  if (found === undefined) throw unknownIntegration(id ?? ref);
  return found;
}

/** Secrets are sealed for their store and integration, so a copy in another row does not open. */
export function ownerOf({
  tenantId,
  integrationId,
}: Pick<InstallationRow, 'tenantId' | 'integrationId'>): string {
  return JSON.stringify([tenantId, integrationId]);
}

/** The settings that were stored in the clear. */
export function plainSettings(row: InstallationRow): IntegrationSettings {
  return JSON.parse(row.settings) as IntegrationSettings;
}

/** All of a store's settings, or `undefined` if these keys do not open its secrets. */
export function openSettings(row: InstallationRow, keys: KeyRing): IntegrationSettings | undefined {
  const secrets = row.secrets === null ? '{}' : keys.open(row.secrets, ownerOf(row));
  return secrets === undefined ? undefined : { ...plainSettings(row), ...(JSON.parse(secrets) as object) };
}

/** The stored settings that changes apply to. Secrets that cannot be read are no loss if the changes replace them all. */
function settingsBefore({ integration, row }: ListedIntegration, keys: KeyRing, changes: unknown) {
  const opened = row ? openSettings(row, keys) : {};
  if (opened) return opened;
  const kept = row!.secretFields.filter(
    (field) => (Object(changes) as IntegrationSettings)[field] === undefined,
  );
  if (kept.length === 0) return plainSettings(row!);
  throw new StoreJobsError(
    'wrong_encryption_key',
    `The stored secrets of "${integration.name}" cannot be read with the keys in "encryptionKeys". Add the key ` +
      `that they were saved under, or give them again: ${kept.join(', ')}.`,
  );
}

/**
 * Checks and stores changes to the settings that were read. Gives `undefined`, and stores nothing, if they have changed
 * since. With `release`, held jobs get another go.
 */
export async function trySave(
  session: Session,
  keys: KeyRing,
  tenantId: string,
  read: ListedIntegration,
  { changes, release }: { changes: unknown; release: boolean },
) {
  const { integration } = read;
  const before = settingsBefore(read, keys, changes);
  const after = changedSettings(integration, before, changes);
  const secretFields = Object.keys(after).filter((field) => integration.secretFields.includes(field));
  const jsonOf = (secret: boolean) =>
    JSON.stringify(
      Object.fromEntries(Object.entries(after).filter(([field]) => secretFields.includes(field) === secret)),
    );
  const owner = ownerOf({ tenantId, integrationId: integration.id });
  const saved = await session.call(save, {
    tenantId,
    integration: integration.no,
    version: read.row?.version,
    settings: jsonOf(false),
    secrets: secretFields.length === 0 ? null : keys.seal(jsonOf(true), owner),
    secretFields,
    release,
  });
  return saved ? { row: saved.row, before, after } : undefined;
}
