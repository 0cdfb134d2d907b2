import type { EraseOptions, Erasure } from '../../platform/contract/erasure.js';
import { StoreJobsError } from '../../platform/contract/errors.js';
import { createErasureService, readStored, storeErasure } from '../../platform/erasure/erasure-service.js';
import { isMerchant } from '../access/rights.js';
import type { ActionContext } from './context.js';

export { InvalidValues, MOST_VALUES, SHORTEST_VALUE } from '../../platform/erasure/values.js';

/** Values as people give them: one on each line. */
export function valuesInLines(text: string): string[] {
  return text.split(/[\r\n]+/).filter((line) => line.trim() !== '');
}

/** Erasing a customer. A merchant's erasure cancels only what they may, and their counts leave out hidden types. */
export function erasureActions(context: ActionContext) {
  const { core, database, tenantId, actor } = context;
  const requester = { name: actor.name, isMerchant: isMerchant(actor) };

  function service() {
    context.requireWholeStore('erase');
    return createErasureService(core, tenantId, requester);
  }

  return {
    preview: async (options: EraseOptions) => service().preview(options),
    list: async () => service().list(),

    async get(id: string): Promise<Erasure> {
      const erasure = await service().get(id);
      if (erasure) return erasure;
      throw new StoreJobsError('unknown_erasure', 'The store has no erasure with that id.');
    },

    /**
     * Stores an erasure with its audit entry. Call `carryOut` once that is committed; failing that, a job server
     * takes it over.
     */
    async store(options: EraseOptions) {
      context.requireWholeStore('erase');
      const stored = await storeErasure(database, core.eraser, tenantId, options, requester);
      return { erasure: await readStored(database, stored), carryOut: () => core.eraser.carryOut(stored) };
    },
  };
}
