import { text } from 'node:stream/consumers';
import { withInstalledNames } from '../../platform/database/routines.js';
import { createPlatform } from '../../platform/index.js';
import { NUMBERED } from '../../platform/transfer/store-tables.js';
import { KEY } from '../integrations/support.js';
import { migratedDatabase } from '../support/cluster.js';
import { memoryLogger } from '../support/platform.js';

/** A platform on a database of its own, which the caller stops. */
export async function openSide({ database, ...options }) {
  const url = database ?? (await migratedDatabase());
  const logger = memoryLogger();
  const platform = await createPlatform({ database: url, logger, encryptionKeys: [KEY], ...options });
  const sql = async (query, values = []) => (await platform.knex.raw(withInstalledNames(query), values)).rows;
  return { platform, url, logger, sql, tenants: platform.tenants, store: (id) => platform.forTenant(id) };
}

export function stopAll(...sides) {
  return Promise.all(sides.map((side) => side?.platform.stop({ timeoutMs: 500 })));
}

/** A store's rows by table, as its export has them, with ids in place of the numbers that differ between databases. */
export async function rowsOf({ tenants }, id) {
  const [header, ...lines] = (await text(tenants.export(id)))
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const lists = { types: header.jobTypes, integrations: header.integrations };
  const tables: Record<string, string[]> = {};
  let rows;
  for (const line of lines) {
    if (line.storejobs === 'table') tables[line.name] = rows = [];
    // The watch on a parked job ends whenever its node next collects garbage.
    if (line.storejobs || line.kind === 'linger') continue;
    for (const [column, list] of Object.entries(NUMBERED)) {
      if (line[column])
        line[column] = [line[column]].flat().map((no) => lists[list].find((row) => row.no === no).id);
    }
    rows.push(JSON.stringify(line));
  }
  for (const each of Object.values(tables)) each.sort();
  return tables;
}
