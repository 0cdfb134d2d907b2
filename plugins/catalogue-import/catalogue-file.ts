import type { Product } from '../demo-store/shop.js';
import type { DecimalMark } from './numbers.js';
import { ProductReader } from './product-reader.js';
import { findLayout, type OpenFile, readRows } from './sheet.js';

/** What a file cannot always tell of itself. */
export interface CatalogueOptions {
  readonly currency: string;
  readonly decimalMark?: DecimalMark | undefined;
}

/** Streams a CSV file's products, after the first `skip`. It throws at the first row that needs the merchant. */
export async function* readCatalogue(
  open: OpenFile,
  options: CatalogueOptions,
  skip = 0,
): AsyncGenerator<Product> {
  const reader = new ProductReader(options.currency);
  const layout = await findLayout(open, reader.currencyMarks);

  // A number such as 1,250 is read as the file's other numbers are written, even if those come later.
  let mark = options.decimalMark;
  for await (const row of readRows(open, layout)) {
    if ((mark ??= reader.decimalMarkIn(row))) break;
  }

  let passed = 0;
  for await (const row of readRows(open, layout)) {
    if ((passed += 1) > skip) yield reader.read(row, mark);
  }
}
