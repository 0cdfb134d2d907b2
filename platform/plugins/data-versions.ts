import type { StoredType } from './job-types.js';

/** Each type's `dataVersion`, by the type's number. */
export type DataVersions = Readonly<Record<number, number>>;

/** Null if there are no types. */
export function dataVersionsOf(types: readonly StoredType[]): DataVersions | null {
  return types.length === 0 ? null : Object.fromEntries(types.map((type) => [type.no, type.dataVersion]));
}
