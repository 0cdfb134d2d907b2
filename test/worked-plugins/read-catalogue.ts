import { Readable } from 'node:stream';
import { openCatalogue } from '../../plugins/catalogue-import/catalogue-file.js';

/** All that one reading of a file gives, for a store that sells in euros. */
export async function readWhole(content, data = {}, skip = 0) {
  const catalogue = await openCatalogue(() => Readable.from([Buffer.from(content)]), 'EUR', data);
  const reading = catalogue.read(skip);
  const products = [];
  for await (const product of reading.products) products.push(product);
  return { products, passedOver: Object.fromEntries(reading.passedOver), unused: catalogue.unusedColumns };
}

/** A file's products. */
export async function read(content, data = {}) {
  return (await readWhole(content, data)).products;
}
