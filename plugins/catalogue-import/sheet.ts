import { pipeline, type Readable } from 'node:stream';
import { CsvError, parse } from 'csv-parse';
import { NonRetryableError } from 'storejobs';
import { fileProblem, quoted } from './file-problem.js';

const DELIMITERS = [',', ';', '\t', '|'];
const MOST_ROWS_ABOVE_HEADINGS = 50;
/** Keeps a quote that is never closed from drawing the whole file into memory. */
const MOST_ROW_BYTES = 200_000;

const NEEDED = ['sku', 'name', 'price'] as const;
const COLUMNS = [...NEEDED, 'stock'] as const;

/** Gives the file from its start, as often as it is called. */
export type OpenFile = () => Promise<Readable>;

/** One row of products, with each cell trimmed. */
export type Row = Record<(typeof COLUMNS)[number], string> & { readonly no: number };

/** How a file is laid out. */
export interface Layout {
  readonly delimiter: string;
  readonly headingRow: number;
  /** Each column's heading, in lower case and without spaces or punctuation. */
  readonly headings: readonly string[];
}

function toHeading(cell: string): string {
  return cell
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\p{Sc}]/gu, '');
}

/** Spaces of any kind become one, and what cannot be seen goes. */
function tidy(cell: string | undefined = ''): string {
  return cell
    .replace(/[\u200b\ufeff]/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}

async function* records(open: OpenFile, delimiter: string): AsyncGenerator<[no: number, cells: string[]]> {
  const parser = parse({
    bom: true,
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    ltrim: true,
    relax_quotes: true,
    relax_column_count: true,
    max_record_size: MOST_ROW_BYTES,
  });
  let no = 0;
  try {
    // An error of either stream comes out of the parser.
    for await (const cells of pipeline(await open(), parser, () => {})) yield [(no += 1), cells as string[]];
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const cause = 'a cell opens with a quotation mark that is never closed, or the row is far too long.';
    throw fileProblem(parser.info.records + 1, cause);
  }
}

/** Finds the headings, below any title, and with them what separates the cells. The price's may name the currency. */
export async function findLayout(open: OpenFile, currencyMarks: readonly string[]): Promise<Layout> {
  const prices = currencyMarks.map((mark) => toHeading(`price ${mark}`));
  let nearest = { no: 0, missing: NEEDED as readonly string[] };
  let unreadable: unknown;
  for (const delimiter of DELIMITERS) {
    try {
      for await (const [no, cells] of records(open, delimiter)) {
        const headings = cells
          .map(toHeading)
          .map((heading) => (prices.includes(heading) ? 'price' : heading));
        const missing = NEEDED.filter((column) => !headings.includes(column));
        if (missing.length === 0) return { delimiter, headingRow: no, headings };
        if (missing.length < nearest.missing.length) nearest = { no, missing };
        if (no > MOST_ROWS_ABOVE_HEADINGS) break;
      }
    } catch (error) {
      unreadable ??= error;
    }
  }
  if (unreadable) throw unreadable;
  if (nearest.no > 0)
    throw fileProblem(nearest.no, `the headings lack ${nearest.missing.map(quoted).join(' and ')}.`);
  throw new NonRetryableError(
    'The file has no row with the headings SKU, Name and Price. Add one, and save it as CSV.',
  );
}

/** The rows below the headings, without those that are blank or repeat the headings. */
export async function* readRows(
  open: OpenFile,
  { delimiter, headingRow, headings }: Layout,
): AsyncGenerator<Row> {
  const twice = COLUMNS.find((column) => headings.indexOf(column) !== headings.lastIndexOf(column));
  if (twice) throw fileProblem(headingRow, `two columns have the heading ${quoted(twice)}. Remove one.`);
  const [sku, name, price, stock] = COLUMNS.map((column) => headings.indexOf(column)) as [
    number,
    number,
    number,
    number,
  ];
  const width = headings.findLastIndex((heading) => heading !== '') + 1;

  for await (const [no, cells] of records(open, delimiter)) {
    if (no <= headingRow || !cells.some((cell) => tidy(cell) !== '')) continue;
    const row = {
      no,
      sku: tidy(cells[sku]),
      name: tidy(cells[name]),
      price: tidy(cells[price]),
      stock: tidy(cells[stock]),
    };
    if (/^price/i.test(row.price) && toHeading(row.sku) === 'sku') continue;
    // A stray quotation mark further down has been taken for this one's end, with the rows between as text.
    if ([cells[sku], cells[name]].some((cell = '') => cell.startsWith('"') && /[\r\n]/.test(cell))) {
      throw fileProblem(no, 'a cell opens with a quotation mark that is not closed in that row.');
    }
    const stray = cells.slice(width).find((cell) => tidy(cell) !== '');
    if (stray !== undefined) {
      const wayOut = `Give its column one, or put quotation marks around the cell that holds a ${quoted(delimiter)}.`;
      throw fileProblem(no, `${quoted(stray)} is under no heading. ${wayOut}`);
    }
    yield row;
  }
}
