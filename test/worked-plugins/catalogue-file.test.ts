import assert from 'node:assert/strict';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { IMPORT_SCHEMA } from '../../plugins/catalogue-import/import-form.js';
import { read } from './read-catalogue.js';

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
  'an SKU kept as text by an apostrophe': CLEAN.replace('007', "'007"),
  'a space after a closing quotation mark': CLEAN.replace('jar",', 'jar" ,'),
  'a line break in a name': CLEAN.replace(' jar', '\njar'),
  'stock under the heading qty': CLEAN.replace('stock', 'qty'),
  'a separator after each row but the headings': CLEAN.replace('1200', '1200,').replace('8,', '8,,'),
  'notes with lists in their lines': CLEAN.replace('stock', 'stock,notes').replace(
    '1200',
    '1200,"Sizes:\n8, 10, 12"',
  ),
  'thousands commas': withNumbers('1,249.50', '1,200'),
  'thousands spaces and a currency': withNumbers('1\u202f249,50 €', '1 200'),
  'apostrophes and a code': withNumbers("eur 1'249.50", '1200.0'),
  'full-width digits': withNumbers('１２４９．５'),
  'an exponent with every digit': withNumbers('1.24950E+03', '1.200E+03'),
  'the noise of binary fractions': withNumbers('1249.4999999999998'),
};

const rows = (...lines) => ['sku,name,price,stock', ...lines].join('\n');

const REFUSED = [
  ['', /^The file is empty/],
  [
    'Prices\n\nsku;label;price\nA;Mug;1',
    /^Row 3: the headings lack "name".* "Name column".* has "sku", "label" and "price"/,
  ],
  ['"Artikel";"Text";"Preis"\n"A";"Mug";"1"', /^Row 1: the headings lack "SKU", "name" and "price"/],
  [
    'sku,name,price,qty,quantity\nA,Mug,1,2,3',
    /^Row 1: the stock could be in any of the columns "qty" and "quantity"/,
  ],
  [
    Buffer.from([0x50, 0x4b, 3, 4, 0x14, 0, 0xb7]),
    /^Row 1: .* If this is a workbook, save it as "CSV UTF-8"/,
  ],
  ['sep=;\n"sku";"name";"price"\nA;Mug;1\nB;"Big" pot;2', /^Row 3: a cell opens with a quotation mark/],
  [
    rows('A1,"12 inch pan,9.50', 'A2,Pot,3', 'A3,Cup,4', 'A4,Ruler 6",2.00'),
    /^Row 2: .* part of "12 inch pan,9.50"/,
  ],
  [rows('A1,"12 inch pan,', 'A4,Ruler 6",2.00'), /^Row 2: a cell opens with a quotation mark/],
  ['sku,name,price,notes\nA1,Pan,9.50,"12 inch\nA2,Ruler,2,6"', /^Row 2: a cell opens with a quotation mark/],
  ['sku,name,price,stock,notes\nE1,Plate,12,50,7,', /^Row 2: it has 6 cells, but there are 5 headings/],
  ['sku,name,price,stock,notes\nE1,Plate,12,50,7,\nE2,Bowl,8,25,3,', /^Row 2: it has 6 cells/],
  ['sku,name,price,stock,notes\nE0,Cup,2.50,1,\nE1,Plate,12,50,7,', /^Row 3: it has 6 cells/],
  ['sku,name,price,stock\nA1,Mug,9.50\nA2,9.50,7', /^Row 3: it has 3 cells.* the name is "9.50"/],
  ['sku,name,price (USD)\nA,Mug,1', /^Row 1: the headings lack "price"/],
  ['sku,name,price,Price\nA,Mug,1,2', /^Row 1: the price could be in any of the columns "price" and "Price"/],
  [rows('A,Mug,1', '', 'B,Pot,1.250'), /^Row 4: the price "1.250" could mean 1.25 or 1250.*"Decimal mark"/],
  [rows('A,Mug,1.5', 'B,Pot,"2,5"'), /^Row 3: the price "2,5" does not fit the rest of the file/],
  [rows('A,Mug,12,50,3'), /^Row 2: "3" is under no heading/],
  [rows('A,"Two\nlines",1', 'B,Pot,call us'), /^Row 3: the price "call us" is not an amount in EUR/],
  [rows('A,Mug,$5'), /^Row 2: the price "\$5" is not an amount in EUR/],
  [rows('A,Mug,-5'), /^Row 2: the price "-5" is below zero/],
  [rows('A,Mug,0.125'), /^Row 2: .* more than two decimals/],
  [rows('A,Mug,1.25E+03'), /^Row 2: the price .* may have been rounded/],
  [rows('A,Mug,12345678901'), /^Row 2: .* is more than 999999999/],
  [rows('A,Mug,1,2.5'), /^Row 2: the stock "2.5" is not a whole number/],
  [rows('A,Mug,'), /^Row 2: the price of "Mug" is missing/],
  [rows('A,Mug,1', 'Total,,1'), /^Row 3: the name of "Total" is missing/],
  [rows('4.00638E+12,Mug,1'), /^Row 2: a spreadsheet has rounded the SKU/],
  [Buffer.from(rows('A,Crème,1'), 'latin1'), /^Row 2: the name .* "Encoding", or save it as "CSV UTF-8"/],
  [rows('A,Mug,1', 'B,"Pot,2', 'C,Cup,3'), /^Row 3: a cell opens with a quotation mark/],
  [rows('A,"Mug,1', 'B,12" tray,2'), /^Row 2: a cell opens with a quotation mark/],
  [rows('A,Mug,1', `B,${'x'.repeat(1_000_001)},2`), /^Row 3: .* far too long/],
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

  it('has stock below zero for a product that is oversold', async () => {
    const products = await read(
      rows('A,Mug,1.50,-3', "B,Pot,1,'-2", 'C,Cup,1,"−1,200"', 'D,Jug,1,(4)', 'E,Pan,1,5-'),
    );
    assert.deepEqual(
      products.map(({ stock }) => stock),
      [-3, -2, -1200, -4, -5],
    );
  });

  it('is read by the columns and the encoding that the merchant names', async () => {
    const western = Buffer.from('sku;name;price\nA;Chef\x92s cr\xe8me;\x80 2,50', 'latin1');
    assert.deepEqual(await read(western, { encoding: 'windows-1252' }), [
      { sku: 'A', name: 'Chef’s crème', cents: 250, stock: undefined },
    ]);

    const chinese = iconv.encode('货号,品名,name,售价,库存\nT1,龙井,Tea,168,5', 'gbk');
    const columns = { skuColumn: '货号', nameColumn: ' 品名', priceColumn: '售价', stockColumn: '库存' };
    assert.deepEqual(await read(chinese, { ...columns, encoding: 'gb18030' }), [
      { sku: 'T1', name: '龙井', cents: 16_800, stock: 5 },
    ]);
    await assert.rejects(read(chinese, columns), /Row 1: the headings have characters .* "Encoding"/);
    await assert.rejects(read(CLEAN, { stockColumn: 'On hand' }), /Row 1: the headings lack "On hand"/);
  });

  it('can be in any of the encodings that the form offers', () => {
    for (const { const: name } of IMPORT_SCHEMA.properties.encoding.oneOf)
      assert.ok(iconv.encodingExists(name), name);
  });

  it("gives back any products that were saved in any locale's way", async () => {
    const name = fc.stringMatching(/^[\w",;|][\w",;|' ]{0,8}\w$/).filter((text) => !text.includes('  '));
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
