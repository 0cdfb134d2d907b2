import { type Layout, toHeading } from './layout.js';
import { type CsvFile, type CsvRecord, readRecords, tidy } from './records.js';
import { checkLineBreaks, checkShortRow, checkWidth, mostCellsOf } from './row-shape.js';

const SAMPLE_ROWS = 100;

/** The cells of a row that are read, each tidied. Those of columns that the file lacks are empty. */
export type Row = Readonly<Record<keyof Layout['at'], string>> & { readonly no: number };

/** Whether a row is below the headings, is not blank, and does not repeat them. */
function isInBody({ no, cells }: CsvRecord, { headings, at }: Layout): boolean {
  if (no <= headings.no || !cells.some((cell) => tidy(cell) !== '')) return false;
  const repeats = (place: number) => toHeading(cells[place] ?? '') === toHeading(headings.cells[place]!);
  // Most rows show by their first character that they have a price.
  return /^\d/.test(cells[at.price] ?? '') || !(repeats(at.price) && repeats(at.sku));
}

async function firstRows(file: CsvFile, layout: Layout): Promise<CsvRecord[]> {
  const sample: CsvRecord[] = [];
  for await (const record of readRecords(file, layout.delimiter)) {
    if (!isInBody(record, layout)) continue;
    // Descriptions are left behind, since they can be long.
    const cells = record.cells.map((cell, place) => (place === layout.at.price ? cell : ''));
    if (sample.push({ no: record.no, cells }) === SAMPLE_ROWS) break;
  }
  return sample;
}

/** Gives a function that streams the rows below the headings. That throws at one whose cells are out of place. */
export async function openSheet(file: CsvFile, layout: Layout): Promise<() => AsyncGenerator<Row>> {
  const mostCells = mostCellsOf(layout, await firstRows(file, layout));
  const { at } = layout;

  return async function* rows() {
    for await (const record of readRecords(file, layout.delimiter)) {
      if (!isInBody(record, layout)) continue;
      checkLineBreaks(record, layout);
      checkWidth(record, layout, mostCells);
      checkShortRow(record, layout);
      const cell = (place: number) => (place < 0 ? '' : tidy(record.cells[place]));
      yield {
        no: record.no,
        sku: cell(at.sku),
        name: cell(at.name),
        price: cell(at.price),
        stock: cell(at.stock),
        handle: cell(at.handle),
        type: cell(at.type),
        storeView: cell(at.storeView),
      };
    }
  };
}
