import { NonRetryableError } from 'storejobs';
import { ENCODING_ADVICE, fileProblem, listed, quoted } from './file-problem.js';
import { type ImportData, TITLES } from './import-form.js';
import { type CsvFile, type CsvRecord, readRecords, tidy } from './records.js';

const DELIMITERS = [',', ';', '\t', '|'];
const MOST_ROWS_ABOVE_HEADINGS = 50;

/** The headings of a product's columns. The first wins over the others, which include those of shops' exports. */
const HEADINGS = {
  sku: ['sku', 'variant sku', 'product sku'],
  name: ['name', 'title', 'product name', 'product title'],
  price: ['price', 'variant price', 'regular price'],
  stock: [
    'stock',
    'qty',
    'quantity',
    'variant inventory qty',
    'inventory quantity',
    'stock quantity',
    'inventory',
  ],
};

type Column = keyof typeof HEADINGS;

const NEEDED = ['sku', 'name', 'price'] as const;
const COLUMNS = [...NEEDED, 'stock'] as const;

/** What messages call a product's columns. */
export const LABELS = { sku: 'SKU', name: 'name', price: 'price', stock: 'stock' };

/** How a file is laid out. */
export interface Layout {
  readonly delimiter: string;
  readonly headings: CsvRecord;
  /**
   * Where each column is, from 0, or -1 if the file lacks it. The last three tell which rows of a shop's export are
   * products: Shopify's handle, WooCommerce's or Magento's type, and Magento's store view.
   */
  readonly at: Readonly<Record<Column | 'handle' | 'type' | 'storeView', number>>;
  /** Whether WooCommerce or Magento wrote it. They list a product's parent too, with no price. */
  readonly hasParents: boolean;
  /** The headings of the columns that are not read. */
  readonly unused: readonly string[];
}

/** For each column, the headings that it may have, in ranks: a heading of an earlier rank wins. */
type Wanted = Record<Column, readonly (readonly string[])[]>;

/** A heading in lower case, without spaces or punctuation. */
export function toHeading(cell: string): string {
  const text = cell.normalize('NFKC').toLowerCase();
  return text.replace(/[^\p{L}\p{N}\p{Sc}]/gu, '') || text.trim();
}

function namedHeading(data: ImportData, column: Column): string {
  return tidy(data[`${column}Column`]);
}

function wantedHeadings(data: ImportData, currencyMarks: readonly string[]): Wanted {
  const ranksOf = (column: Column) => {
    const named = namedHeading(data, column);
    if (named) return [[toHeading(named)]];
    // The price's heading may name the store's currency.
    const endings = column === 'price' ? ['', ...currencyMarks] : [''];
    const [own = [], ...others] = HEADINGS[column].map((name) => endings.map((end) => toHeading(name + end)));
    return [own, others.flat()];
  };
  return { sku: ranksOf('sku'), name: ranksOf('name'), price: ranksOf('price'), stock: ranksOf('stock') };
}

/** The places in a row that have a column's heading. */
function placesOf(column: Column, headings: readonly string[], wanted: Wanted): number[] {
  for (const rank of wanted[column]) {
    const places = [...headings.keys()].filter((place) => rank.includes(headings[place]!));
    if (places.length > 0) return places;
  }
  return [];
}

function layoutOf(record: CsvRecord, delimiter: string, wanted: Wanted): Layout {
  const headings = record.cells.map(toHeading);
  const placeOf = (column: Column) => {
    const [place = -1, ...more] = placesOf(column, headings, wanted);
    if (more.length === 0) return place;
    const rivals = listed([place, ...more].map((each) => tidy(record.cells[each])));
    const wayOut = `Keep one, or give it a heading of its own and enter that as "${TITLES[`${column}Column`]}".`;
    throw fileProblem(record.no, `the ${LABELS[column]} could be in any of the columns ${rivals}. ${wayOut}`);
  };
  const firstOf = (...names: string[]) => headings.findIndex((heading) => names.includes(heading));

  const storeView = firstOf('storeviewcode');
  const isMagento = storeView >= 0 || record.cells.includes('product_type');
  const isWooCommerce = headings.includes('regularprice');
  const hasParents = isMagento || isWooCommerce;
  const at = {
    sku: placeOf('sku'),
    name: placeOf('name'),
    price: placeOf('price'),
    stock: placeOf('stock'),
    handle: firstOf('handle', 'urlhandle'),
    type: hasParents ? firstOf(isMagento ? 'producttype' : 'type') : -1,
    storeView,
  };
  const used = Object.values(at);
  const unused = record.cells.filter((_, place) => !used.includes(place)).map(tidy);
  return { delimiter, headings: record, at, hasParents, unused: unused.filter(Boolean) };
}

function missingHeadings({ no, cells }: CsvRecord, missing: readonly Column[], data: ImportData): Error {
  const found = cells.map(tidy).filter(Boolean);
  if (found.some((heading) => /[\ufffd\p{Cc}]/u.test(heading))) {
    const advice = `If this is a workbook, save it as "CSV UTF-8". If it is CSV: ${ENCODING_ADVICE}`;
    return fileProblem(no, `the headings have characters that cannot be read. ${advice}`);
  }
  const lacking = listed(missing.map((column) => namedHeading(data, column) || LABELS[column]));
  const fields = listed(missing.map((column) => TITLES[`${column}Column`]));
  const wayOut = `Change the file's headings, or enter the right ones as ${fields}.`;
  return fileProblem(no, `the headings lack ${lacking}. ${wayOut} The row has ${listed(found)}.`);
}

/** Finds the headings, below any title, and with them what separates the cells. */
export async function findLayout(
  file: CsvFile,
  data: ImportData,
  currencyMarks: readonly string[],
): Promise<Layout> {
  const wanted = wantedHeadings(data, currencyMarks);
  const needed = namedHeading(data, 'stock') ? COLUMNS : NEEDED;
  // The row that is most like the headings has the most of them, or else the most cells.
  let nearest: { record: CsvRecord; missing: Column[]; filled: number } | undefined;
  let unreadable: NonRetryableError | undefined;

  for (const delimiter of DELIMITERS) {
    let found: CsvRecord | undefined;
    try {
      for await (const record of readRecords(file, delimiter)) {
        const headings = record.cells.map(toHeading);
        const missing = needed.filter((column) => placesOf(column, headings, wanted).length === 0);
        if (missing.length === 0) found = record;
        if (found || record.no > MOST_ROWS_ABOVE_HEADINGS) break;

        const filled = headings.filter(Boolean).length;
        const gain = nearest ? nearest.missing.length - missing.length || filled - nearest.filled : filled;
        if (gain > 0) nearest = { record, missing, filled };
      }
    } catch (error) {
      // With the wrong delimiter, a sound file's quotation marks are out of place.
      if (!(error instanceof NonRetryableError)) throw error;
      unreadable ??= error;
    }
    if (found) return layoutOf(found, delimiter, wanted);
  }

  if (unreadable && (nearest?.filled ?? 0) < 2) throw unreadable;
  if (nearest) throw missingHeadings(nearest.record, nearest.missing, data);
  throw new NonRetryableError(
    `The file is empty. It needs a row of headings, such as ${quoted('SKU,Name,Price')}, and products below.`,
  );
}
