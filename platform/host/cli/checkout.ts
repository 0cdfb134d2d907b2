// What `npm start` runs in a checkout: the command line, with the sample plugins and a few stores to look at.
import { fileURLToPath } from 'node:url';
import type { Platform } from '../platform.js';
import { runProgram } from './program.js';

const SAMPLE_DYNAMIC_JOB = '5d1f0a3e-8c47-4b6a-9e21-7a3c5b9d0f12';

const DEMO_STORES = [
  { id: 'bosphorus-rugs', name: 'Bosphorus Rugs', timeZone: 'Europe/Istanbul' },
  { id: 'hudson-books', name: 'Hudson Books', timeZone: 'America/New_York' },
  { id: 'west-lake-tea', name: 'West Lake Tea', timeZone: 'Asia/Shanghai' },
];

/** A database that already has stores is left as it is. */
async function addDemoStores(platform: Platform): Promise<void> {
  if ((await platform.tenants.list({ limit: 1 })).length > 0) return;
  const hasSample = (await platform.jobTypes.list()).some((type) => type.jobTypeId === SAMPLE_DYNAMIC_JOB);
  for (const [index, store] of DEMO_STORES.entries()) {
    await platform.tenants.add(store);
    if (hasSample)
      await platform.forTenant(store.id).jobs.schedule(SAMPLE_DYNAMIC_JOB, { Id: String(1001 + index) });
  }
}

await runProgram({
  baseFolder: fileURLToPath(new URL('../../..', import.meta.url)),
  plugins: ['./plugins'],
  prepare: addDemoStores,
});
// A hosted service that overran may still be holding the process open.
process.exit();
