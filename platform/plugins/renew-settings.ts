import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { StoreJobsError } from '../contract/errors.js';
import type { IntegrationSettings } from '../contract/integration.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import type { KeyRing } from '../support/key-ring.js';
import { findIntegration, notInstalled, openSettings, trySave } from './installations.js';
import type { StoredIntegration } from './integrations.js';
import { withDefaults } from './settings-schema.js';

/** How long the others wait for a renewal whose process has died. A living one extends its lease. */
const LEASE_MS = 15_000;
const LOOK_AGAIN_MS = 50;

const lease = defineRoutine('lease_renewal', {
  tenantId: 'tenant',
  integration: 'int',
  renewer: 'uuid',
  lease: 'interval?',
}).returning<boolean>();

/** One job's wish to renew its settings. */
export interface Renewal {
  readonly tenantId: string;
  readonly integration: StoredIntegration;
  /** The settings that the job has found wanting. */
  readonly stale: IntegrationSettings;
  readonly renew: (settings: IntegrationSettings) => unknown;
  /** Why the job has been told to stop, if it has. */
  readonly abortReason: () => Error | undefined;
}

/** Whether someone has replaced the secrets, or, if there are none, any setting. */
export function isRenewed(
  { secretFields }: StoredIntegration,
  stale: IntegrationSettings,
  now: IntegrationSettings,
) {
  if (secretFields.length === 0) return !isDeepStrictEqual(stale, now);
  return secretFields.some((field) => !isDeepStrictEqual(stale[field], now[field]));
}

/**
 * Lets one job at a time renew a store's settings, because a refresh token often works only once. It holds a lease and
 * not a lock, so that no connection waits for the other side.
 */
export async function renewSettings(session: Session, keys: KeyRing, renewal: Renewal) {
  const { tenantId, integration, stale } = renewal;
  const renewer = randomUUID();
  const leaseFor = (ms: number | null) =>
    session.call(lease, { tenantId, integration: integration.no, renewer, lease: ms });

  async function read() {
    const found = await findIntegration(session, tenantId, integration.id);
    const listed = { ...found, row: found.row ?? found.keptForUndos };
    if (listed.row === null) throw notInstalled(tenantId, integration);
    const opened = openSettings(listed.row, keys);
    if (opened) return { listed, settings: withDefaults(integration.settingsSchema, opened) };
    const message = `The secrets of "${integration.name}" are now under a key that is not in "encryptionKeys".`;
    throw new StoreJobsError('wrong_encryption_key', message);
  }

  async function renewAlone(): Promise<IntegrationSettings> {
    let { listed, settings } = await read();
    if (isRenewed(integration, stale, settings)) return settings;
    const changes = await renewal.renew(settings);
    for (;;) {
      const saved = await trySave(session, keys, tenantId, listed, { changes, release: false });
      if (saved) return withDefaults(integration.settingsSchema, saved.after);
      ({ listed, settings } = await read());
      // Secrets that a person has entered meanwhile stand.
      if (isRenewed(integration, stale, settings)) return settings;
    }
  }

  while (!(await leaseFor(LEASE_MS))) {
    const reason = renewal.abortReason();
    if (reason) throw reason;
    await sleep(LOOK_AGAIN_MS);
    const { settings } = await read();
    if (isRenewed(integration, stale, settings)) return settings;
  }
  const extend = () => renewal.abortReason() ?? leaseFor(LEASE_MS).catch(() => {});
  const extending = setInterval(() => void extend(), LEASE_MS / 3).unref();
  try {
    return await renewAlone();
  } finally {
    clearInterval(extending);
    // If this fails, the lease runs out by itself.
    await leaseFor(null).catch(() => {});
  }
}
