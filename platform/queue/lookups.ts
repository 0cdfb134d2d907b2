// Reads jobs' lookup fields. lookups.sql says how their index is kept.
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { decodeData } from './large-data.js';

/** The types that have lookup fields, by number. A type's secret fields are never among them. */
export type LookupTypes = Partial<Record<number, { id: string; fields: string[] }>>;

/** A job as `lookup_rows` gives it. */
export type LookupRow = [
  id: number,
  createdAt: number,
  type: number,
  eventSecretFields: string[] | null,
  data: string,
];

/** The ids of the jobs that may have a value. Null if the index cannot narrow them down to `most`. */
export const lookupCandidates = defineRoutine('lookup_candidates', {
  tenant: 'int',
  hash: 'int',
  most: 'int',
}).returning<number[] | null>();

const read = defineRoutine('read_lookups', { tenant: 'int', ids: 'bigint[]' }).returning<{
  types: LookupTypes;
  jobs: LookupRow[];
}>();

/** The lookup fields that a job has, but for those that its event calls secret. */
export function lookupValues(types: LookupTypes, [, , type, secretFields, text]: LookupRow) {
  const data = decodeData(text);
  return (types[type]?.fields ?? [])
    .filter((field) => Object.hasOwn(data, field) && !secretFields?.includes(field))
    .map((field) => ({ field, value: data[field]! }));
}

/** The lookup fields of those of these jobs that exist. */
export async function readLookups(session: Session, tenant: number, ids: readonly number[]) {
  const { types, jobs } = await session.call(read, { tenant, ids });
  return jobs.map((row) => ({
    id: row[0],
    type: row[2],
    jobTypeId: types[row[2]]?.id,
    values: lookupValues(types, row),
  }));
}
