import { migratedDatabase } from '../support/cluster.js';
import { usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

export const ANN = 'ann@example.com';
export const LATER = { delayMs: 1e9 };

/** The schema's tables. One that has partitions stands for them. */
export const TABLES = `
  SELECT oid, relname::text AS name FROM pg_class
  WHERE relnamespace = 'storejobs'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition`;

/** Every row of every table as text, with its bytes in the clear. */
export async function dump(sql): Promise<{ name: string; tenant: number | null; text: string }[]> {
  const selects = (await sql(TABLES)).map(
    ({ name }) =>
      `SELECT '${name}' AS name, to_jsonb(t) -> 'tenant' AS tenant, to_jsonb(t)::text AS text FROM storejobs.${name} t`,
  );
  const rows = await sql(`${selects.join(' UNION ALL ')} ORDER BY 1, 3`);
  const inClear = (text) => text.replace(/\\\\x([0-9a-f]+)/g, (_, hex) => Buffer.from(hex, 'hex').toString());
  return rows.map((row) => ({ ...row, text: inClear(row.text) }));
}

/** The tables in which a pattern occurs. */
export async function tablesWith(sql, pattern) {
  return [...new Set((await dump(sql)).filter(({ text }) => pattern.test(text)).map(({ name }) => name))];
}

/** Waits for an erasure to be done, and returns it. */
export function done({ erasures }, id) {
  return until(async () => {
    const erasure = await erasures.get(id);
    return erasure.state === 'done' && erasure;
  });
}

let database;
let stores = 0;

/**
 * Call this inside a `describe`. It gives a function that opens a platform with a new store, on a database that the
 * tests share. `email` is a customer's whom no other test has.
 */
export function useStores() {
  const open = usePlatforms();
  return async function openStore(options = {}) {
    const opened = await open({ database: await (database ??= migratedDatabase()), ...options });
    stores += 1;
    const email = `ann.${stores}@example.com`;
    const { id } = await opened.platform.tenants.add({ id: `store-${stores}` });
    const store = opened.platform.forTenant(id);
    return {
      ...opened,
      ...store,
      store,
      email,
      traces: () => tablesWith(opened.sql, new RegExp(email, 'i')),
    };
  };
}
