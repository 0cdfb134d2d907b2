// A stray quotation mark or separator leaves a file that is still CSV, but has its values in the wrong places.
import { fileProblem, quoted } from './file-problem.js';
import type { Layout } from './layout.js';
import { type CsvRecord, tidy } from './records.js';

const LINE_BREAK = /\r\n|[\r\n]/;
const LIKE_A_PRICE = /^\D{0,4}\d[\d.,' ]{0,15}\D{0,4}$/;

/**
 * How many cells a row may have, judged by the file's first rows. Some programs end every row but the headings with a
 * separator. Decimal commas in every row look the same, so with commas it takes a decimal point to tell.
 */
export function mostCellsOf({ delimiter, headings, at }: Layout, sample: readonly CsvRecord[]): number {
  const length = sample[0]?.cells.length ?? 0;
  const isHabit = sample.length > 1 && sample.every(({ cells }) => cells.length === length);
  const hasWholePrices = delimiter !== ',' || sample.some(({ cells }) => cells[at.price]?.includes('.'));
  return Math.max(headings.cells.length, isHabit && hasWholePrices ? length : 0);
}

/** Refuses a row with a cell too many, even an empty one: `12,50` without quotation marks moves up all that follows. */
export function checkWidth(
  { no, cells }: CsvRecord,
  { delimiter, headings }: Layout,
  mostCells: number,
): void {
  const width = headings.cells.findLastIndex((heading) => heading !== '') + 1;
  if (cells.length <= width) return;
  const quoteIt = `put quotation marks around the cell that holds ${delimiter === '\t' ? 'a tab' : `a "${delimiter}"`}`;
  const stray = cells.slice(width).find((cell) => tidy(cell) !== '');
  if (stray !== undefined) {
    throw fileProblem(no, `${quoted(stray)} is under no heading. Give its column one, or ${quoteIt}.`);
  }
  if (cells.length > mostCells) {
    const cause = `it has ${cells.length} cells, but there are ${width} headings.`;
    throw fileProblem(no, `${cause} Remove the separator that is too many, or ${quoteIt}.`);
  }
}

/** A row may end early. But if its name is then a decimal number, the name is missing and the price has taken its place. */
export function checkShortRow({ no, cells }: CsvRecord, { headings, at }: Layout): void {
  const name = cells[at.name]?.trim() ?? '';
  if (cells.length >= headings.cells.length || !/^\d+[.,]\d{1,2}$/.test(name)) return;
  const cause = `it has ${cells.length} cells for ${headings.cells.length} headings, and the name is ${quoted(name)}.`;
  throw fileProblem(no, `${cause} Add the cell that is missing.`);
}

/** Whether the lines of a cell would be rows of products, were it not for the quotation marks around it. */
function holdsRows(cell: string, place: number, { delimiter, at }: Layout): boolean {
  // Each line as the cells of a row. The first line starts where the cell does.
  const rows = cell
    .split(LINE_BREAK)
    .map((line, index) => [...Array<string>(index === 0 ? place : 0).fill(''), ...line.split(delimiter)]);
  if (place > 0 && rows.slice(1).every((row) => row.length === 1)) return false;
  const longEnough = rows.filter((row) => row.length > Math.max(place, at.price));
  if (longEnough.some((row) => LIKE_A_PRICE.test(row[at.price]!.trim()))) return true;
  // A description may well have many commas in its lines, but an SKU or a name does not.
  const isShortText = place === at.sku || place === at.name;
  return isShortText && rows[0]!.length > Math.max(place + 1, at.price) && rows.at(-1)!.length > place;
}

/** Refuses a row in which an opening quotation mark has been closed by an inch mark, say, some rows further down. */
export function checkLineBreaks({ no, cells }: CsvRecord, layout: Layout): void {
  const runaway = cells.find((cell, place) => LINE_BREAK.test(cell) && holdsRows(cell, place, layout));
  if (runaway === undefined) return;
  const start = quoted(runaway.split(LINE_BREAK, 1)[0]!);
  throw fileProblem(
    no,
    `a cell opens with a quotation mark that is not closed in that row, so the rows below have become part of ${start}. ` +
      'Close or remove the mark. If these lines do belong in one cell, join them.',
  );
}
