// The plugins of a node that imports catalogues, and hangs in the transaction that would take it past `hangsAfter`.
import { openKnex } from '../../platform/database/knex.js';
import { ImportCatalogue } from '../../plugins/catalogue-import/index.js';
import { openDemoServices } from '../../plugins/demo-store/open.js';
import { memoryLogger } from '../support/platform.js';

export function plugins(report, { database, folder, hangsAfter }) {
  class HangingImport extends ImportCatalogue {
    override async execute(job) {
      const knex = openKnex({ connectionString: database }, memoryLogger());
      job.services.demo = await openDemoServices(knex, { folder });
      const { checkpoint } = job;
      async function save(place, options) {
        await checkpoint.save(place, options);
        if (place.done > hangsAfter) await new Promise(() => void report({ hanging: true }));
      }
      Object.defineProperty(job, 'checkpoint', { value: { ...checkpoint, save } });
      return super.execute(job);
    }
  }
  return [HangingImport];
}
