import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bigCatalogue, eachOnce, tallyOf } from '../../worked-plugins/big-catalogue.js';
import { openPlatform } from '../product.js';
import { secondsFor, waitUntil } from '../tools.js';

const built = (path) => import(new URL(`../../../dist/plugins/${path}`, import.meta.url).href);

/** The products of `bigCatalogue` as Shopify exports them, at about 1,000 bytes each. */
function* shopifyExport(products) {
  const description = '<p>Soft, strong and made to last, 12"" wide.</p>\n'.repeat(18);
  yield 'Handle,Title,Body (HTML),Variant SKU,Variant Inventory Qty,Variant Price,Image Src\n';
  for (let n = 1; n <= products; n += 1) {
    yield (
      `product-${n},Product ${n},"${description}",SKU-${n},${n % 500},${(n / 100).toFixed(2)},${n}.jpg\n` +
      `product-${n},,,,,,${n}-back.jpg\n`
    );
  }
}

/** Imports in one process, kills that halfway, and lets a second finish. */
async function importWithKill(url, rows, catalogue) {
  const { ImportCatalogue } = await built('catalogue-import/index.js');
  const { openDemoServices } = await built('demo-store/open.js');
  const folder = await mkdtemp(join(tmpdir(), 'storejobs-bench-'));
  const { platform, stores } = await openPlatform(url, [ImportCatalogue], 1);
  const [{ tenantId, jobs }] = stores;
  const servers = [];
  const megabytes = [];

  async function startServer() {
    const server = fork(new URL('../import-server.js', import.meta.url), [url, folder], { execArgv: [] });
    servers.push(server.on('message', (peak) => megabytes.push(peak)));
    await once(server, 'message');
  }

  try {
    const { shop } = await openDemoServices(platform.knex, { folder });
    await shop.saveSettings(tenantId, { email: 'store@example.com', currency: 'USD' });
    const id = await jobs.schedule(ImportCatalogue, {}, { files: { catalogue } });
    const secondsUntil = (condition) =>
      secondsFor(() =>
        waitUntil(async () => {
          const job = await jobs.get(id);
          if (job.state === 'failed') throw new Error(job.error);
          return condition(job);
        }, 20),
      );

    await startServer();
    const firstHalf = await secondsUntil(({ progress }) => progress?.done >= rows / 2);
    servers[0].kill('SIGKILL');
    await startServer();
    const recovery = await secondsUntil(({ logs }) => logs.length > 0);
    const secondHalf = await secondsUntil(({ state }) => state === 'succeeded');

    assert.deepEqual(await tallyOf(shop, tenantId), eachOnce(rows));
    return {
      's of work': firstHalf + secondHalf,
      's until it resumes': recovery,
      'MB resident at the peak': megabytes.reduce((most, each) => Math.max(most, each)),
      'MB before the job': megabytes[0],
    };
  } finally {
    for (const server of servers) server.kill('SIGKILL');
    await platform.stop();
    await rm(folder, { recursive: true });
  }
}

export const plugins = [
  ...[50_000, 500_000, 2_000_000].map((rows) => ({
    name: `import-${rows}`,
    title: `a catalogue of ${rows.toLocaleString('en')} rows, with kill -9 halfway; each row must be imported once`,
    run: (url) => importWithKill(url, rows, bigCatalogue(rows)),
  })),
  {
    name: 'import-shopify',
    title:
      'the same for a Shopify export of 100 MB, with 100,000 products, long descriptions and rows of images',
    run: (url) => importWithKill(url, 100_000, shopifyExport(100_000)),
  },
];
