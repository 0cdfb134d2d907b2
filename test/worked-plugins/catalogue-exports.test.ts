import assert from 'node:assert/strict';
import { read, readWhole } from './read-catalogue.js';

const SHOPIFY = `Handle,Title,Body (HTML),Type,Option1 Value,Variant SKU,Variant Inventory Qty,Variant Price,Variant Compare At Price,Image Src
apron,Linen apron,"<p>Washed, soft, long.</p>
<p>Ties of 30"", two pockets, one loop</p>",Bundle,Small,AP-S,4,24.00,30.00,apron.jpg
Apron,,,,Large,AP-L,-2,26.00,,
apron,,,,,,,,,apron-back.jpg
whisk,Whisk,,Tools,Default Title,'00417,12,7.5,,whisk.jpg
whisk,,,,,,,,,whisk-2.jpg
`;

const WOOCOMMERCE = `\ufeffID,Type,SKU,Name,"In stock?",Stock,"Sale price","Regular price",Parent
10,variable,,Tea towel,1,9,,,
11,variation,TT-B,"Tea towel - Blue",1,parent,5,6,id:10
12,"simple, virtual",CLASS,"Baking class",1,,,45,
13,simple,TIN,"Loaf tin",backorder,'-1,,11.9,
14,grouped,SET,"Starter set",1,,,,
`;

const MAGENTO = `sku,store_view_code,product_type,name,price,special_price,qty,out_of_stock_qty
JAR-1,,simple,"Jar, 1 l",4.500000,,120.0000,0.0000
JAR-1,de,simple,"Glas, 1 l",,,,
JAR-1,ch,simple,Glas,6.900000,,,
JARS,,grouped,Jars,,,0.0000,0.0000
JARS,de,grouped,Gläser,,,,
LIDS,,configurable,Lids,0E-6,,0.0000,0.0000
LID-R,default,simple,Red lid,1.250000,,-4.0000,0.0000
`;

const cellsOf = (products) => products.map((product) => Object.values(product));

describe("a shop's export", () => {
  it("from Shopify gives each variant its handle's title, and passes over images", async () => {
    const { products, passedOver, unused } = await readWhole(SHOPIFY);
    assert.deepEqual(cellsOf(products), [
      ['AP-S', 'Linen apron', 2400, 4],
      ['AP-L', 'Linen apron', 2600, -2],
      ['00417', 'Whisk', 750, 12],
    ]);
    assert.deepEqual(passedOver, { noProduct: { count: 2, firstRow: 4 } });
    assert.deepEqual(unused, [
      'Body (HTML)',
      'Type',
      'Option1 Value',
      'Variant Compare At Price',
      'Image Src',
    ]);
  });

  it('gives the same titles and counts when an import resumes between two variants', async () => {
    const whole = await readWhole(SHOPIFY);
    assert.deepEqual(await readWhole(SHOPIFY, {}, 1), { ...whole, products: whole.products.slice(1) });
  });

  it("never lends one handle's title to another", async () => {
    await assert.rejects(
      read(SHOPIFY.replace('whisk,Whisk', 'whisk,')),
      /Row 5: the name .* "Title" is blank/,
    );
  });

  it('says where an SKU is blank, and passes over such products only if the merchant asks', async () => {
    const blank = SHOPIFY.replace('AP-L', '');
    await assert.rejects(
      read(blank),
      /Row 3: the SKU of "Linen apron" is missing: "Variant SKU" is blank.*pass over/,
    );
    const { products, passedOver } = await readWhole(blank, { incompleteRows: 'skip' });
    assert.deepEqual([products.length, passedOver.incomplete], [2, { count: 1, firstRow: 3 }]);
    const byHandle = await read(blank, { skuColumn: 'Handle' });
    assert.deepEqual(
      byHandle.map(({ sku }) => sku),
      ['apron', 'Apron', 'whisk'],
    );
  });

  it('from WooCommerce gives regular prices, and passes over parents', async () => {
    const { products, passedOver } = await readWhole(WOOCOMMERCE);
    assert.deepEqual(cellsOf(products), [
      ['TT-B', 'Tea towel - Blue', 600, undefined],
      ['CLASS', 'Baking class', 4500, undefined],
      ['TIN', 'Loaf tin', 1190, -1],
    ]);
    assert.deepEqual(passedOver, { parent: { count: 2, firstRow: 2 } });
    await assert.rejects(read(WOOCOMMERCE.replace('11.9', '')), /Row 5: the price of "Loaf tin" is missing/);

    const untyped = await readWhole('SKU,Name,Regular price,Stock\nTT,Tea towel,,\nTT-B,Blue,6,1');
    assert.deepEqual([untyped.products.length, untyped.passedOver.parent.count], [1, 1]);
  });

  it("from Magento passes over parents and store views, and keeps a product's own price", async () => {
    const { products, passedOver } = await readWhole(MAGENTO);
    assert.deepEqual(cellsOf(products), [
      ['JAR-1', 'Jar, 1 l', 450, 120],
      ['LID-R', 'Red lid', 125, -4],
    ]);
    assert.deepEqual(passedOver, { storeView: { count: 3, firstRow: 3 }, parent: { count: 2, firstRow: 5 } });
  });
});
