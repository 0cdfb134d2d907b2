import type { MoveOptions } from '../../platform/contract/tenant-transfer.js';
import { PLATFORM_TENANT_ID } from '../../platform/contract/tenant.js';
import type { Queryable } from '../../platform/database/session.js';
import { unknownTenant } from '../../platform/support/checks.js';
import { findDeparture, listDepartures, refuseAbsent } from '../../platform/tenants/departures.js';
import { isTenantId } from '../../platform/tenants/tenant-service.js';
import { findTenant } from '../../platform/tenants/tenants.js';
import { exportStore } from '../../platform/transfer/export-store.js';
import { importStore } from '../../platform/transfer/import-store.js';
import { abandonMove, moveStore } from '../../platform/transfer/move-store.js';
import { type AuditChange, AuditTrail } from '../access/audit-trail.js';
import type { ActionContext } from './context.js';

export type { Departure } from '../../platform/tenants/departures.js';

const MOST_MOVES_LISTED = 20;

/** Taking stores out of the database, and bringing them in. `operatorActions` has checked the right. */
export function transferActions({ core, actor }: ActionContext) {
  const { database, settings } = core;

  async function record(transaction: Queryable, tenantId: string, change: AuditChange): Promise<void> {
    await new AuditTrail(transaction, tenantId).record(actor.name, change);
  }

  return {
    /** The moves that are under way, and then those that have ended in the last week. */
    moves: () => database.call(listDepartures, { limit: MOST_MOVES_LISTED }),
    hasMove: async (id: string) => isTenantId(id) && (await database.call(findDeparture, { id })) !== null,

    /** It is audited before any byte is given, since even a part of an export has the store's data. */
    async exportStore(id: string, signal: AbortSignal) {
      if (!isTenantId(id)) throw unknownTenant(id);
      const store = (await findTenant(database, id)) ?? (await refuseAbsent(database, id));
      await record(database, id, { action: 'store.export', subject: store.name });
      return exportStore(database.settings, id, signal);
    },

    importStore: (stream: AsyncIterable<Uint8Array | string>, signal: AbortSignal) =>
      importStore(database, stream, signal, (transaction, { id, name }) =>
        record(transaction, id, { action: 'store.import', subject: name, after: { status: 'suspended' } }),
      ),

    /** The store's own trail goes with it, and is read by merchants. So the address is left in the platform's. */
    moveStore: (id: string, options: MoveOptions) =>
      moveStore(
        {
          database,
          logger: settings.logger,
          onArrival: (transaction, { name }) =>
            record(transaction, id, { action: 'store.move', subject: name }),
          onDeparture: (transaction, destination) =>
            record(transaction, PLATFORM_TENANT_ID, {
              action: 'store.move',
              subject: id,
              after: { database: destination },
            }),
        },
        id,
        options,
      ),

    /** Gives up an unfinished move, and gives that move. `undefined` if there is none. */
    abandonMove: (id: string) =>
      database.atomically(async (transaction) => {
        const move = await abandonMove(transaction, id);
        if (move === undefined) return undefined;
        const before = { database: move.destination };
        await record(transaction, PLATFORM_TENANT_ID, { action: 'store.stay', subject: id, before });
        return move;
      }),
  };
}
