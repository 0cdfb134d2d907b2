import { Readable } from 'node:stream';
import type { Logger } from '../contract/logger.js';
import type { TenantTransfers } from '../contract/tenant-transfer.js';
import type { Database } from '../database/database.js';
import { exportStore } from './export-store.js';
import { importStore } from './import-store.js';
import { moveStore } from './move-store.js';

/** The calls of `tenants` that take a store to another database. They end when `stopping` aborts. */
export function createTransferService(
  database: Database,
  logger: Logger,
  stopping: AbortSignal,
): TenantTransfers {
  return {
    export: (id) => Readable.from(exportStore(database.settings, id, stopping), { objectMode: false }),
    import: (stream) => importStore(database, stream, stopping),
    async move(id, options) {
      const signal = options?.signal ? AbortSignal.any([options.signal, stopping]) : stopping;
      return moveStore({ database, logger }, id, { ...options, signal });
    },
  };
}
