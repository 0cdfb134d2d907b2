import { fileProblem, quoted } from './file-problem.js';
import { type ImportData, TITLES } from './import-form.js';
import { LABELS, type Layout } from './layout.js';
import type { Row } from './sheet.js';

/** WooCommerce's and Magento's types of products that only gather others. */
const PARENT_TYPE = /\b(variable|grouped|configurable|bundle)\b/i;
/** Their own price is blank or zero. */
const ABOVE_ZERO = /^\D*[0.,]*[1-9]/;

/** Why a row is passed over. Only the last is a product. */
export type Reason = 'noProduct' | 'parent' | 'storeView' | 'incomplete';

function isSameHandle(one: string, other: string): boolean {
  return one.normalize('NFKC').toLowerCase() === other.normalize('NFKC').toLowerCase();
}

/** Picks the products out of one reading of a file's rows, and counts the rest. */
export class ProductRows {
  /** How many rows have been passed over for each reason, and the first of them. */
  readonly passedOver = new Map<Reason, { count: number; firstRow: number }>();
  private previous: Row | undefined;

  constructor(
    private readonly layout: Layout,
    private readonly data: ImportData,
  ) {}

  /** Call this with each row in turn. It gives the row if it is a product, with the name that it goes by. */
  pick(given: Row): Row | undefined {
    const { previous } = this;
    // Shopify gives a title only in the first row of a handle.
    const goesOn =
      given.handle !== '' && previous !== undefined && isSameHandle(given.handle, previous.handle);
    const row = goesOn && given.name === '' ? { ...given, name: previous.name } : given;
    const reason = this.whyNoProduct(given, goesOn) ?? this.checkComplete(row);
    this.previous = row;
    // WooCommerce writes this for a variation that shares its parent's stock.
    if (reason === undefined) return row.stock === 'parent' ? { ...row, stock: '' } : row;

    const { count = 0, firstRow = row.no } = this.passedOver.get(reason) ?? {};
    this.passedOver.set(reason, { count: count + 1, firstRow });
    return undefined;
  }

  private whyNoProduct(
    { sku, name, price, stock, handle, type, storeView }: Row,
    goesOn: boolean,
  ): Reason | undefined {
    const { hasParents, at } = this.layout;
    // The handle itself can be what the merchant has named as the SKU's column.
    const hasSku = sku !== '' && !(at.sku === at.handle && sku === handle);
    if (!hasSku && price === '' && stock === '' && (name === '' || goesOn)) return 'noProduct';
    // Such a row has only what differs in one store view, so even its price is not the product's own.
    if (storeView !== '' && (price === '' || name === '' || sku === this.previous?.sku)) return 'storeView';
    const isParent = at.type < 0 ? price === '' : PARENT_TYPE.test(type) && !ABOVE_ZERO.test(price);
    return hasParents && isParent ? 'parent' : undefined;
  }

  private checkComplete(row: Row): Reason | undefined {
    const blank = (['sku', 'name', 'price'] as const).find((column) => row[column] === '');
    if (blank === undefined) return undefined;
    if (this.data.incompleteRows === 'skip') return 'incomplete';

    const product = row.name || row.sku;
    const heading = quoted(this.layout.headings.cells[this.layout.at[blank]]!);
    const cause = `the ${LABELS[blank]}${product && ` of ${quoted(product)}`} is missing: ${heading} is blank.`;
    const wayOut = `Fill it in, remove the row, or choose to pass over "${TITLES.incompleteRows}".`;
    throw fileProblem(row.no, `${cause} ${wayOut}`);
  }
}
