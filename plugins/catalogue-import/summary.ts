import type { Reading } from './catalogue-file.js';
import { listed } from './file-problem.js';
import type { Reason } from './product-rows.js';

/** More than the export of any of the usual shops has. */
const MOST_COLUMNS_NAMED = 100;

const REASONS: Record<Reason, string> = {
  noProduct: 'with no product, such as an image',
  parent: 'for the parent of other products, with no price',
  storeView: 'for a store view',
  incomplete: 'without an SKU, name or price',
};

/** `3 products`, or `1 product`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** A sentence for each kind of row that was passed over. */
export function passedOverInWords(passedOver: Reading['passedOver']): string[] {
  return Array.from(passedOver, ([reason, { count, firstRow }]) => {
    const where = count === 1 ? `row ${firstRow}` : `the first is row ${firstRow}`;
    return `Passed over ${counted(count, 'row')} ${REASONS[reason]} (${where}).`;
  });
}

/** A sentence that names the columns that were not read, if there are any. */
export function unusedInWords(headings: readonly string[]): string[] {
  return headings.length > 0 ? [`Columns that were not used: ${listed(headings, MOST_COLUMNS_NAMED)}.`] : [];
}
