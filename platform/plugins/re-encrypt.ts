import { StoreJobsError } from '../contract/errors.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { HOW_TO_MAKE_A_KEY, type KeyRing } from '../support/key-ring.js';
import { type InstallationRow, ownerOf } from './installations.js';

const ROWS_PER_STATEMENT = 200;

const underOtherKeys = defineRoutine('under_other_keys', {
  keyId: 'text',
  tenant: 'int',
  integration: 'int',
  limit: 'int',
}).returning<InstallationRow[]>();

const reseal = defineRoutine('reseal_secrets', {
  tenants: 'int[]',
  integrations: 'int[]',
  versions: 'bigint[]',
  secrets: 'text[]',
}).returning<number>();

/** Encrypts every stored secret under the first key. `unreadable` is those that none of the keys opens. */
export async function reEncrypt(session: Session, keys: KeyRing) {
  const [keyId] = keys.ids;
  if (keyId === undefined) {
    throw new StoreJobsError(
      'no_encryption_key',
      `There is no key in "encryptionKeys". ${HOW_TO_MAKE_A_KEY}`,
    );
  }
  const unreadable: Pick<InstallationRow, 'tenantId' | 'integrationId'>[] = [];
  let reEncrypted = 0;
  for (let after = { tenant: 0, integration: 0 }; ;) {
    const rows = await session.call(underOtherKeys, { ...after, keyId, limit: ROWS_PER_STATEMENT });
    if (rows.length === 0) return { reEncrypted, unreadable };
    const sealed = rows.flatMap((row) => {
      const { tenantId, integrationId } = row;
      const text = keys.open(row.secrets!, ownerOf(row));
      // A store that is being removed has no id.
      if (text === undefined && tenantId) unreadable.push({ tenantId, integrationId });
      return text === undefined ? [] : { ...row, secrets: keys.seal(text, ownerOf(row)) };
    });
    reEncrypted += await session.call(reseal, {
      tenants: sealed.map((row) => row.tenant),
      integrations: sealed.map((row) => row.integration),
      versions: sealed.map((row) => row.version),
      secrets: sealed.map((row) => row.secrets),
    });
    after = rows.at(-1)!;
  }
}
