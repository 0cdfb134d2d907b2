import { withInstalledNames } from '../../platform/database/routines.js';
import { times, waitUntil } from './tools.js';

/** The built package, as its users get it. */
export const storejobs = await import(new URL('../../dist/platform/index.js', import.meta.url).href);

export function defineJob(n, execute, more = {}) {
  const jobTypeId = `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`;
  return { jobTypeId, name: `Job ${n}`, description: '', execute, ...more };
}

const logger = { debug() {}, info() {}, warn() {}, error: console.error };

/** A platform on default settings, but for logging only errors, with the stores `store-0` and up. */
export async function openPlatform(url, plugins, storeCount, options = {}) {
  const platform = await storejobs.createPlatform({ database: url, plugins, logger, ...options });
  const ids = times(storeCount, (n) => `store-${n}`);
  for (const id of ids) await platform.tenants.add({ id });
  const sql = async (text) => (await platform.knex.raw(withInstalledNames(text))).rows;
  await sql('SELECT 1');
  return {
    platform,
    stores: ids.map((id) => platform.forTenant(id)),
    sql,
    /** Call this when the last job has run. It resolves when the outcomes are committed. */
    recorded: () =>
      waitUntil(async () => (await sql('SELECT 1 FROM storejobs.running LIMIT 1')).length === 0),
  };
}
