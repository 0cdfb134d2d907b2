import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { readCatalogue } from '../../plugins/catalogue-import/catalogue-file.js';

async function read(content, options = {}) {
  const open = async () => Readable.from([Buffer.from(content)]);
  const products = [];
  for await (const product of readCatalogue(open, { currency: 'EUR', ...options })) products.push(product);
  return products;
}

const CLEAN = 'sku,name,price,stock\n007,"Crème, 12"" jar",1249.50,1200\nB,Mug,8,\n';
const PRODUCTS = [
  { sku: '007', name: 'Crème, 12" jar', cents: 124_950, stock: 1200 },
  { sku: 'B', name: 'Mug', cents: 800, stock: undefined },
];
const withNumbers = (price, stock = '1200') => CLEAN.replace('1249.50,1200', `"${price}","${stock}"`);

const SAME = {
  'a clean file': CLEAN,
  'a byte-order mark and CRLF': `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`,
  'mixed line ends, and none at the end': CLEAN.replace('\n', '\r').trimEnd(),
  'UTF-16 with tabs': Buffer.from(
    '\ufeffstock\tsku\tname\tprice\r\n1200\t007\tCrème, 12" jar\t1249.5\r\n\tB\tMug\t8',
    'utf16le',
  ),
  'semicolons with decimal commas':
    'sep=;\nsku;name;price;stock;\n007;Crème, 12" jar;1.249,50;1.200;\nB;Mug;8,-;;\n',
  'headings in any case, order and spacing':
    ' Price (€) ,Notes,"S.K.U.", NAME ,Stock\n1249.5,x,007, "Crème, 12"" jar",1200\n8,,B,Mug',
  'a title, blank rows and repeated headings': `"Prices; June"\n,,,\n\n${CLEAN.replace('\nB', '\n  \nSKU,Name,Price,Stock\nB')},,,\n\n`,
  'separate accents and no-break spaces': CLEAN.normalize('NFD').replace(' jar', '\u00a0jar '),
  'an SKU kept as text by a formula': CLEAN.replace('007', '="007"'),
  'thousands commas': withNumbers('1,249.50', '1,200'),
  'thousands spaces and a currency': withNumbers('1\u202f249,50 €', '1 200'),
  'apostrophes and a code': withNumbers("eur 1'249.50", '1200.0'),
  'full-width digits': withNumbers('１２４９．５'),
  'an exponent with every digit': withNumbers('1.24950E+03', '1.200E+03'),
  'the noise of binary fractions': withNumbers('1249.4999999999998'),
};

const rows = (...lines) => ['sku,name,price,stock', ...lines].join('\n');

const REFUSED = [
  ['', /^The file has no row with the headings SKU, Name and Price/],
  ['Prices\n\nsku;title;price\nA;Mug;1', /^Row 3: the headings lack "name"/],
  ['sku,name,price (USD)\nA,Mug,1', /^Row 1: the headings lack "price"/],
  ['sku,name,price,Price\nA,Mug,1,2', /^Row 1: two columns have the heading "price"/],
  [rows('A,Mug,1', '', 'B,Pot,1.250'), /^Row 4: the price "1.250" could mean 1.25 or 1250.*decimalMark/],
  [rows('A,Mug,1.5', 'B,Pot,"2,5"'), /^Row 3: the price "2,5" does not fit the rest of the file/],
  [rows('A,Mug,12,50,3'), /^Row 2: "3" is under no heading/],
  [rows('A,"Two\nlines",1', 'B,Pot,call us'), /^Row 3: the price "call us" is not an amount in EUR/],
  [rows('A,Mug,$5'), /^Row 2: the price "\$5" is not an amount in EUR/],
  [rows('A,Mug,-5'), /^Row 2: the price "-5" is below zero/],
  [rows('A,Mug,0.125'), /^Row 2: .* more than two decimals/],
  [rows('A,Mug,1.25E+03'), /^Row 2: the price .* may have been rounded/],
  [rows('A,Mug,12345678901'), /^Row 2: .* is more than 999999999/],
  [rows('A,Mug,1,2.5'), /^Row 2: the stock "2.5" is not a whole number/],
  [rows('A,Mug,'), /^Row 2: the price is missing/],
  [rows('A,Mug,1', 'Total,,1'), /^Row 3: the name is missing/],
  [rows('4.00638E+12,Mug,1'), /^Row 2: a spreadsheet has rounded the SKU/],
  [Buffer.from(rows('A,Crème,1'), 'latin1'), /^Row 2: the name .* "CSV UTF-8"/],
  [rows('A,Mug,1', 'B,"Pot,2', 'C,Cup,3'), /^Row 3: a cell opens with a quotation mark/],
  [rows('A,"Mug,1', 'B,12" tray,2'), /^Row 2: a cell opens with a quotation mark/],
  [rows('A,Mug,1', `B,${'x'.repeat(300_000)},2`), /^Row 3: .* far too long/],
];

describe('a catalogue file', () => {
  it('gives the same products however a spreadsheet has saved it', async () => {
    for (const [form, content] of Object.entries(SAME)) {
      assert.deepEqual(await read(content).catch(String), PRODUCTS, form);
    }
  });

  it('is refused, for good, with the row and the cause', async () => {
    for (const [content, message] of REFUSED)
      await assert.rejects(read(content), { message, retryable: false });
  });

  it('has a doubtful number read as a later row or the merchant says', async () => {
    const first = async (content, options?) => (await read(content, options))[0].cents;
    assert.equal(await first(rows('A,Mug,1.250', 'B,Pot,2.50')), 125);
    assert.equal(await first(rows('A,Mug,1.250', 'B,Pot,"2,50"')), 125_000);
    assert.equal(await first(rows('A,Mug,1.250'), { decimalMark: 'comma' }), 125_000);
  });

  it("gives back any products that were saved in any locale's way", async () => {
    const name = fc.stringMatching(/^[\w",;|'][\w",;|' ]{0,8}\w$/).filter((text) => !text.includes('  '));
    const product = fc.record(
      { sku: name, name, cents: fc.nat(99_999_999_900), stock: fc.nat(2_000_000) },
      { noNullPrototype: true },
    );
    const locale = fc.constantFrom('en-US', 'en-IN', 'de-DE', 'de-CH', 'fr-FR', 'tr-TR');
    const delimiter = fc.constantFrom(',', ';', '\t', '|');
    const property = fc.asyncProperty(
      fc.array(product, { minLength: 1 }),
      locale,
      delimiter,
      async (products, locale, delimiter) => {
        const price = new Intl.NumberFormat(locale, { style: 'currency', currency: 'EUR' });
        const cells = products.map((each) => [
          each.sku,
          each.name,
          price.format(each.cents / 100),
          each.stock.toLocaleString(locale),
        ]);
        assert.deepEqual(
          await read(stringify([['SKU', 'Name', 'Price', 'Stock'], ...cells], { delimiter })),
          products,
        );
      },
    );
    await fc.assert(property, { seed: 11, numRuns: 150 });
  });
});
