import { type IJob, type JobData, NonRetryableError } from 'storejobs';
import { letterheadOf } from '../demo-store/letterhead.js';
import { demoOf } from '../demo-store/services.js';
import { type Catalogue, openCatalogue, type Reading } from './catalogue-file.js';
import { IMPORT_SCHEMA, type ImportData } from './import-form.js';
import { counted, passedOverInWords, unusedInWords } from './summary.js';

const ROWS_PER_TRANSACTION = 2000;

/** Where an import has got to. There is none until the whole file has been checked. */
interface Place {
  done: number;
  total: number;
}

interface ImportResult {
  /** The rows that were imported. */
  rows: number;
  /** Fewer than the rows, if some share an SKU. */
  products: number;
  /** The other rows below the headings, apart from blank ones. */
  passedOver: number;
}

async function* inChunks<Item>(items: AsyncIterable<Item>, size: number): AsyncGenerator<Item[]> {
  let chunk: Item[] = [];
  for await (const item of items) {
    if (chunk.push(item) < size) continue;
    yield chunk;
    chunk = [];
  }
  if (chunk.length > 0) yield chunk;
}

/** Reads a file twice: to check all of it, so that a bad row changes nothing, and then to import it. */
export class ImportCatalogue implements IJob<ImportData, ImportResult> {
  readonly jobTypeId = 'a5f17d3c-9e62-48b0-8c74-6d2b0e9f1c35';
  readonly name = 'Import catalogue';
  readonly description = 'Adds and updates products from an uploaded CSV file.';
  /** Two files at once could each get half their way. */
  readonly limits = { concurrency: 1 };
  /** It reads the job's own file into the store's own products. */
  readonly merchantsMay = ['see', 'retry', 'cancel', 'run'];
  readonly dataSchema = IMPORT_SCHEMA;
  readonly files = {
    catalogue: {
      title: 'Product list',
      description:
        'A CSV file with an SKU, a name and a price, or an export from Shopify, WooCommerce or Magento.',
      translations: {
        'zh-CN': {
          title: '商品列表',
          description: '包含 SKU、名称和价格的 CSV 文件，或 Shopify、WooCommerce、Magento 的导出文件。',
        },
      },
      accept: '.csv,.tsv,.txt',
      required: true,
    },
  };

  async execute(job: JobData<ImportData>): Promise<ImportResult> {
    const { tenantId, jobId, data, files, services, checkpoint, progress, signal } = job;
    const { shop } = demoOf(services);
    const { currency } = await letterheadOf(job);
    const catalogue = await openCatalogue(() => files.read('catalogue'), currency, data);

    const place = await checkpoint.load<Place>();
    if (place) job.log(`Resuming after ${place.done} of ${place.total} rows.`);
    let { done, total } = place ?? { done: 0, total: await this.check(catalogue.read(), job) };

    const reading = catalogue.read(done);
    for await (const products of inChunks(reading.products, ROWS_PER_TRANSACTION)) {
      signal.throwIfAborted();
      done += products.length;
      // The rows and the checkpoint commit together, so whenever the process dies, each row is imported once.
      await shop.knex.transaction(async (transaction) => {
        await shop.saveProducts(tenantId, products, { transaction, importId: jobId });
        await checkpoint.save({ done, total } satisfies Place, { transaction });
      });
      progress(done, total, 'Importing');
    }

    const [{ count }] = await shop.rows('products', tenantId).where({ import_id: jobId }).count();
    const passedOver = [...reading.passedOver.values()].reduce((sum, rows) => sum + rows.count, 0);
    const result = { rows: total, products: Number(count), passedOver };
    await this.report(result, reading, catalogue, job);
    return result;
  }

  /** Resolves to the number of rows that are products. */
  private async check(
    { products, passedOver }: Reading,
    { signal, progress }: JobData<ImportData>,
  ): Promise<number> {
    let rows = 0;
    for await (const chunk of inChunks(products, ROWS_PER_TRANSACTION)) {
      signal.throwIfAborted();
      rows += chunk.length;
      progress(0, rows, 'Checking the file');
    }
    if (rows > 0) return rows;
    const cause = 'The file has headings, but no products below them. Each needs an SKU, a name and a price.';
    throw new NonRetryableError([cause, ...passedOverInWords(passedOver)].join(' '));
  }

  private async report(
    { rows, products }: ImportResult,
    { passedOver }: Reading,
    { unusedColumns }: Catalogue,
    { eventLog, log }: JobData<ImportData>,
  ): Promise<void> {
    const repeats =
      rows > products
        ? [`The file has ${rows} rows of products: where an SKU is repeated, its last row applies.`]
        : [];
    const sentences = [
      `Imported ${counted(products, 'product')}.`,
      ...repeats,
      ...passedOverInWords(passedOver),
      ...unusedInWords(unusedColumns),
    ];
    // Whoever has run the import is looking at the job's page.
    for (const sentence of sentences) log(sentence);
    await eventLog.write(sentences.join(' '), {
      category: 'Catalogue',
      eventType: rows > products || passedOver.has('incomplete') ? 'Warning' : 'Information',
    });
  }
}
