import type { ErasureCounts } from '../../../platform/contract/erasure.js';
import type { Words } from './words.js';

/** The counts of what has a value, in the order that they are shown. */
export const FOUND_KINDS = [
  'jobs',
  'files',
  'events',
  'batches',
  'schedules',
  'eventLogLines',
  'auditEntries',
] as const;

/** Those of these counts that are not zero, each with its noun. */
export function countsInWords(
  words: Words,
  counts: Partial<ErasureCounts>,
  kinds: readonly (keyof ErasureCounts)[],
) {
  return kinds
    .filter((kind) => counts[kind])
    .map((kind) => words.t(`erasures.count.${kind}`, { count: counts[kind] }));
}

/** What an erasure has changed, in one line. */
export function erasedInWords(words: Words, counts: Partial<ErasureCounts>): string {
  const parts = countsInWords(words, counts, [
    'jobs',
    'cancelled',
    ...FOUND_KINDS.slice(1),
    'left',
    'unsure',
  ]);
  return parts.join(' · ') || words.t('erasures.nothing');
}
