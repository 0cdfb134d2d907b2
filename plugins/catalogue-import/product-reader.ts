import type { Product } from '../demo-store/shop.js';
import { ENCODING_ADVICE, fileProblem, quoted } from './file-problem.js';
import { TITLES } from './import-form.js';
import { LABELS } from './layout.js';
import { type DecimalMark, decimalMarkOf, readNumber, readScientific } from './numbers.js';
import type { Row } from './sheet.js';

const LONGEST = { sku: 100, name: 500 };
const MOST = 999_999_999;
/** What a spreadsheet makes of a long number, such as a bar code. Its last digits are gone. */
const ROUNDED_NUMBER = /^\d([.,]\d+)?E\+\d+$/;
/** `-3`, or as accountants write it: `3-` or `(3)`. */
const BELOW_ZERO = /^[-−](.+)$|^(.*\d)-$|^\((.+)\)$/;
/** Exports put an apostrophe before what a spreadsheet would take for a formula, or an SKU of digits for a number. */
const TEXT_MARK = { sku: /^'(?=[-=+@]|\d+$)/, name: /^'(?=[-=+@])/ };

/** Turns rows into products, for a store with one currency. */
export class ProductReader {
  /** The currency's code and symbols. */
  readonly currencyMarks: readonly string[];

  constructor(private readonly currency: string) {
    const symbols = (['symbol', 'narrowSymbol'] as const).flatMap((currencyDisplay) =>
      new Intl.NumberFormat('en', { style: 'currency', currency, currencyDisplay })
        .formatToParts(1)
        .filter(({ type }) => type === 'currency')
        .map(({ value }) => value),
    );
    this.currencyMarks = [currency, ...symbols];
  }

  /** The decimal mark that this row shows the file to have, if it does. */
  decimalMarkIn({ price, stock }: Row): DecimalMark | undefined {
    return decimalMarkOf(this.bare(price)) ?? decimalMarkOf(this.bare(stock).replace(BELOW_ZERO, '$1$2$3'));
  }

  /** `mark` is `undefined` if nothing in the file tells. */
  read(row: Row, mark: DecimalMark | undefined): Product {
    const sku = this.text(row, 'sku');
    if (ROUNDED_NUMBER.test(sku)) {
      const wayOut = 'Format the column as text, enter it again, and save.';
      throw fileProblem(row.no, `a spreadsheet has rounded the SKU to ${quoted(sku)}. ${wayOut}`);
    }
    const name = this.text(row, 'name');

    const price = this.number(row, 'price', mark);
    const cents = Math.round(price * 100);
    // A spreadsheet may save 19.9 as 19.899999999999999.
    if (Math.abs(price * 100 - cents) > 1e-4) {
      throw fileProblem(row.no, `the price ${quoted(row.price)} has more than two decimals. Round it.`);
    }
    const stock = row.stock === '' ? undefined : this.number(row, 'stock', mark);
    if (stock !== undefined && !Number.isInteger(stock)) {
      throw fileProblem(
        row.no,
        `the stock ${quoted(row.stock)} is not a whole number. Round it, or leave it blank.`,
      );
    }
    return { sku, name, cents, stock };
  }

  private text(row: Row, column: 'sku' | 'name'): string {
    // The form in which exports keep a spreadsheet from dropping leading zeros.
    const text = row[column]
      .replace(/^="([^"]*)"$/, '$1')
      .replace(TEXT_MARK[column], '')
      .normalize();
    const label = LABELS[column];
    if (text === '') throw fileProblem(row.no, `the ${label} is missing. Fill it in, or remove the row.`);
    if (text.length > LONGEST[column]) {
      throw fileProblem(
        row.no,
        `the ${label} ${quoted(text)} is longer than ${LONGEST[column]} characters. Shorten it.`,
      );
    }
    if (/[\ufffd\p{Cc}]/u.test(text)) {
      throw fileProblem(
        row.no,
        `the ${label} ${quoted(text)} has characters that cannot be read. ${ENCODING_ADVICE}`,
      );
    }
    return text;
  }

  private number(row: Row, column: 'price' | 'stock', mark: DecimalMark | undefined): number {
    const problem = (cause: string) => fileProblem(row.no, `the ${column} ${quoted(row[column])} ${cause}`);
    const signed = this.bare(row[column]);
    // Stock is below zero when more has been sold than there was.
    const text = column === 'stock' ? signed.replace(BELOW_ZERO, '$1$2$3') : signed;
    const scientific = readScientific(text);
    if (scientific && scientific.decimals < (column === 'price' ? 2 : 0)) {
      throw problem('may have been rounded. Format the column as a number, and save.');
    }
    const value = scientific?.value ?? readNumber(text, mark ?? 'point');

    if (value === undefined) {
      if (decimalMarkOf(text))
        throw problem(
          `does not fit the rest of the file, which has decimal ${mark}s. Write them all one way.`,
        );
      if (text.includes('\ufffd')) throw problem(`has characters that cannot be read. ${ENCODING_ADVICE}`);
      if (column === 'stock')
        throw problem('is not a number. Enter one, such as 12 or -3, or leave it blank.');
      if (/^[-−(].*\d/.test(text)) throw problem('is below zero. Correct it, or remove the row.');
      throw problem(`is not an amount in ${this.currency}, such as 12.50. Correct it, or remove the row.`);
    }
    if (!scientific && mark === undefined && value !== readNumber(text, 'comma')) {
      const readings = `${value} or ${readNumber(text, 'comma')}`;
      throw problem(
        `could mean ${readings}. Write it without a separator, or choose the "${TITLES.decimalMark}".`,
      );
    }
    if (value > MOST) throw problem(`is more than ${MOST}. Check that it is in the right column.`);
    return text === signed ? value : 0 - value;
  }

  /** A number without the store's currency or a plus sign, and in ASCII digits. */
  private bare(cell: string): string {
    if (/^[\d.,]*$/.test(cell)) return cell;
    let text = cell.normalize('NFKC').toUpperCase().replace(/^[+']/, '');
    for (const mark of this.currencyMarks) {
      if (text.startsWith(mark)) text = text.slice(mark.length);
      else if (text.endsWith(mark)) text = text.slice(0, -mark.length);
    }
    return text.trim();
  }
}
