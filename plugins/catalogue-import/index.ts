import { type IJob, type JobData, NonRetryableError } from 'storejobs';
import { letterheadOf } from '../demo-store/letterhead.js';
import { demoOf } from '../demo-store/services.js';
import type { Product } from '../demo-store/shop.js';
import { readCatalogue } from './catalogue-file.js';
import type { DecimalMark } from './numbers.js';

const ROWS_PER_TRANSACTION = 2000;

interface ImportData {
  uploadId: string;
  decimalMark?: DecimalMark;
}

/** Where an import has got to. There is none until the whole file has been checked. */
interface Place {
  done: number;
  total: number;
}

/** There are fewer products than rows if rows share an SKU. */
interface ImportResult {
  rows: number;
  products: number;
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
  readonly subscriptions = [{ topic: 'demo.catalogue.uploaded' }];
  /** Two files at once could each get half their way. */
  readonly limits = { concurrency: 1 };
  readonly lookupFields = ['uploadId'];
  /** It reads the store's own uploads into the store's own products. */
  readonly merchantsMay = ['see', 'retry', 'cancel', 'run'];
  readonly dataSchema = {
    type: 'object',
    required: ['uploadId'],
    properties: { uploadId: { type: 'string' }, decimalMark: { enum: ['point', 'comma'] } },
  };

  async execute(job: JobData<ImportData>): Promise<ImportResult> {
    const { tenantId, jobId, data, services, checkpoint, progress, signal } = job;
    const { shop, uploads } = demoOf(services);
    const { currency } = await letterheadOf(job);
    const open = () => uploads.read(tenantId, data.uploadId);
    const chunks = (skip: number) =>
      inChunks(readCatalogue(open, { currency, decimalMark: data.decimalMark }, skip), ROWS_PER_TRANSACTION);

    const place = await checkpoint.load<Place>();
    if (place) job.log(`Resuming after ${place.done} of ${place.total} rows.`);
    let { done, total } = place ?? { done: 0, total: await this.check(chunks(0), job) };

    for await (const products of chunks(done)) {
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
    return this.report({ rows: total, products: Number(count) }, job);
  }

  /** Resolves to the number of rows. */
  private async check(
    chunks: AsyncIterable<Product[]>,
    { signal, progress }: JobData<ImportData>,
  ): Promise<number> {
    let rows = 0;
    for await (const chunk of chunks) {
      signal.throwIfAborted();
      rows += chunk.length;
      progress(0, rows, 'Checking the file');
    }
    if (rows === 0) throw new NonRetryableError('The file has headings, but no products below them.');
    return rows;
  }

  private async report(result: ImportResult, { eventLog }: JobData<ImportData>): Promise<ImportResult> {
    const { rows, products } = result;
    const repeats =
      rows > products ? ` The file has ${rows} rows: where an SKU is repeated, its last row applies.` : '';
    await eventLog.write(`Imported ${products} ${products === 1 ? 'product' : 'products'}.${repeats}`, {
      category: 'Catalogue',
      eventType: repeats ? 'Warning' : 'Information',
    });
    return result;
  }
}
