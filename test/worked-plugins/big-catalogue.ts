/** A CSV file of this many products, in pieces. Product `n` costs `n` cents. */
export function* bigCatalogue(rows) {
  yield 'SKU,Name,Price,Stock\r\n';
  for (let from = 1; from <= rows; from += 1000) {
    let piece = '';
    for (let n = from; n < from + 1000 && n <= rows; n += 1) {
      piece += `SKU-${String(n).padStart(7, '0')},"Product ${n}, medium",${(n / 100).toFixed(2)},${n % 500}\r\n`;
    }
    yield piece;
  }
}

/** Sums up a store's imported products, so that a row that was lost, or imported twice, shows. */
export async function tallyOf(shop, tenantId) {
  const tally = 'count(*)::int AS products, max(revision) AS "mostImports", sum(cents)::float8 AS cents';
  return shop.rows('products', tenantId).whereNotNull('import_id').first(shop.knex.raw(tally));
}

/** The tally when each of `bigCatalogue`'s rows has been imported once. */
export function eachOnce(rows) {
  return { products: rows, mostImports: 1, cents: (rows * (rows + 1)) / 2 };
}
