import type { ConnectionSettings } from '../database/connection-settings.js';
import { unknownTenant } from '../support/checks.js';
import { isTenantId } from '../tenants/tenant-service.js';
import { writeExport } from './export-format.js';
import { Snapshot } from './snapshot.js';
import { readStoreTables } from './store-tables.js';

/** The bytes of a store's export. The snapshot is taken when the first are asked for. */
export async function* exportStore(
  settings: ConnectionSettings,
  id: string,
  signal: AbortSignal,
): AsyncGenerator<Buffer> {
  if (!isTenantId(id)) throw unknownTenant(id);
  const snapshot = await Snapshot.take(settings, { id }, signal);
  try {
    yield* writeExport(snapshot, await readStoreTables(snapshot.transaction));
  } finally {
    snapshot.transaction.close();
  }
}
