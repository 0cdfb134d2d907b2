import type { Product } from '../demo-store/shop.js';
import type { ImportData } from './import-form.js';
import { findLayout } from './layout.js';
import { ProductReader } from './product-reader.js';
import { ProductRows } from './product-rows.js';
import type { CsvFile } from './records.js';
import { openSheet } from './sheet.js';

/** One pass over a file. */
export interface Reading {
  /** It throws at the first row that needs the merchant. */
  readonly products: AsyncGenerator<Product>;
  /** Complete once the products have been read to their end. */
  readonly passedOver: ProductRows['passedOver'];
}

/** A CSV file of products, which is streamed anew for each reading. */
export interface Catalogue {
  /** The headings of the columns that are not read. */
  readonly unusedColumns: readonly string[];
  /** Starts a pass that leaves out the first `skip` products. */
  read(skip?: number): Reading;
}

/** Finds out how a file is written: its separator, its columns and its decimal mark. */
export async function openCatalogue(
  open: CsvFile['open'],
  currency: string,
  data: ImportData,
): Promise<Catalogue> {
  const file = { open, encoding: data.encoding };
  const reader = new ProductReader(currency);
  const layout = await findLayout(file, data, reader.currencyMarks);
  const rows = await openSheet(file, layout);

  // A number such as 1,250 is read as the file's other numbers are written, even if those come later.
  let mark = data.decimalMark;
  for await (const row of rows()) {
    if ((mark ??= reader.decimalMarkIn(row))) break;
  }

  async function* products(picker: ProductRows, skip: number): AsyncGenerator<Product> {
    let passed = 0;
    for await (const each of rows()) {
      const row = picker.pick(each);
      if (row && (passed += 1) > skip) yield reader.read(row, mark);
    }
  }

  return {
    unusedColumns: layout.unused,
    read(skip = 0) {
      const picker = new ProductRows(layout, data);
      return { products: products(picker, skip), passedOver: picker.passedOver };
    },
  };
}
