import { defineJob, openPlatform } from '../product.js';
import { STORES } from '../tools.js';

export async function open(url, handler) {
  const job = defineJob(0, async ({ data }) => handler(data));
  const { platform, stores, recorded } = await openPlatform(url, [job], STORES);
  return {
    add: (store, data) => stores[store].jobs.schedule(job, data),
    addMany: (store, items) => stores[store].jobs.scheduleMany(job, items),
    work: (concurrency) => platform.start({ concurrency }),
    recorded,
    close: () => platform.stop(),
  };
}
