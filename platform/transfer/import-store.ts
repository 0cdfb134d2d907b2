import { checkTimeZone } from '../calendar/time-zone.js';
import { messageOf } from '../contract/errors.js';
import type { Tenant } from '../contract/tenant.js';
import { sqlState } from '../database/database-errors.js';
import type { Database } from '../database/database.js';
import { badOption } from '../support/checks.js';
import { show } from '../support/text.js';
import { isTenantId } from '../tenants/tenant-service.js';
import { Arrival, type OnArrival, openArrival } from './arrival.js';
import { damagedExport, type ExportPart, readExport } from './export-format.js';
import type { SnapshotHeader } from './snapshot.js';
import { readStoreTables } from './store-tables.js';

/** The SQLSTATEs of a value that does not fit its column, and of a row that breaks a constraint. */
const BAD_DATA = /^2[23]/;

/** The checksum comes last, so the header is used before it is known to be sound. */
function checkHeader(header: Partial<SnapshotHeader>): void {
  const { store, jobTypes, integrations, exchanges, busyDays, sequences } = header;
  const isSound =
    isTenantId(store?.id) &&
    [jobTypes, integrations, exchanges, busyDays].every(Array.isArray) &&
    [...jobTypes!, ...integrations!].every((row) => Number.isInteger(row?.no)) &&
    Object.values(sequences ?? [NaN]).every((reached) => Number.isSafeInteger(reached * 2));
  if (!isSound) throw damagedExport('its header is incomplete');
  try {
    checkTimeZone(store.timeZone);
  } catch (cause) {
    throw damagedExport(`its store has the unknown time zone ${show(store.timeZone)}`, { cause });
  }
}

async function load(
  database: Database,
  parts: AsyncGenerator<ExportPart>,
  signal: AbortSignal,
  onArrival?: OnArrival,
) {
  const { header } = (await parts.next()).value as { header: SnapshotHeader };
  checkHeader(header);
  const tables = await readStoreTables(database);
  const transaction = await openArrival(database.settings, header.store.id, signal);
  try {
    const arrival = await Arrival.begin(transaction, database, header);
    for await (const part of parts) {
      if ('header' in part) continue;
      const table = tables.find(({ name }) => name === part.table);
      if (table === undefined) throw damagedExport(`it has the unknown table ${show(part.table)}`);
      await arrival.add(table, part.lines);
    }
    const store = await arrival.finish(header);
    await onArrival?.(transaction, store);
    await transaction.query('COMMIT');
    return store;
  } finally {
    transaction.close();
  }
}

/** Adds the store in an export, suspended. */
export async function importStore(
  database: Database,
  stream: AsyncIterable<Uint8Array | string>,
  signal: AbortSignal,
  onArrival?: OnArrival,
): Promise<Tenant> {
  if (typeof stream?.[Symbol.asyncIterator] !== 'function')
    throw badOption('stream', 'a stream, such as createReadStream gives', stream);
  const parts = readExport(stream);
  try {
    return await load(database, parts, signal, onArrival);
  } catch (cause) {
    throw BAD_DATA.test(sqlState(cause) ?? '') ? damagedExport(messageOf(cause), { cause }) : cause;
  } finally {
    // This closes the stream, and so ends an export that is being piped in.
    await parts.return(undefined);
  }
}
