import assert from 'node:assert/strict';
import { runJob } from 'storejobs/testing';
import { ImportCatalogue } from '../../plugins/catalogue-import/index.js';
import { openDemoServices } from '../../plugins/demo-store/open.js';
import { useNodeProcesses } from '../support/node-process.js';
import { inState, usePlatforms } from '../support/platform.js';
import { bigCatalogue, eachOnce, tallyOf } from './big-catalogue.js';
import { useFolders, useShops } from './shop.js';

const plugins = [ImportCatalogue];

describe('the catalogue import', () => {
  const openShop = useShops();
  const startNode = useNodeProcesses();
  const openPlatform = usePlatforms();
  const newFolder = useFolders();

  async function open() {
    const opened = await openShop({ plugins, smtp: false });
    const { kit, shop } = opened;
    return {
      ...opened,
      products: (id = 'tea') =>
        shop.rows('products', id).orderBy('sku').select('sku', 'name', 'cents', 'stock'),
      async upload(content, data = {}) {
        await kit.store.jobs.schedule(ImportCatalogue, data, { files: { catalogue: content } });
        return (await kit.drain())[0];
      },
    };
  }

  it("adds and updates one store's products, keeps stock that is not given, and says what it left out", async () => {
    const { kit, upload, products } = await open();
    const before = await products('rugs');
    await upload('sku,name,price,stock\nA,Green tea,13,7');
    const job = await upload('SKU;Name;Price\r\nA;Sencha;1.400\r\nC;Cup;1\r\nC;Cup;2\r\n', {
      decimalMark: 'comma',
    });
    assert.deepEqual(
      [job.result, job.progress],
      [
        { rows: 3, products: 2, passedOver: 0 },
        { done: 3, total: 3, message: 'Importing' },
      ],
    );
    assert.deepEqual((await products()).map(Object.values), [
      ['A', 'Sencha', '140000', 7],
      ['B', 'Teapot', '4000', null],
      ['C', 'Cup', '200', null],
    ]);
    assert.deepEqual(await products('rugs'), before);
    assert.deepEqual(
      (await kit.store.eventLog.list()).map(({ eventType }) => eventType),
      ['Warning', 'Information'],
    );

    const shopify =
      'Handle,Title,Variant SKU,Variant Price,Image Src\ncup,Cup,C,3,1.jpg\ncup,,,,2.jpg\ncup,,,4,\n';
    const { result } = await upload(shopify, { incompleteRows: 'skip' });
    assert.deepEqual(result, { rows: 1, products: 1, passedOver: 2 });
    const [{ eventType, message }] = await kit.store.eventLog.list();
    assert.equal(eventType, 'Warning');
    assert.equal(
      message,
      'Imported 1 product. Passed over 1 row with no product, such as an image (row 3). ' +
        'Passed over 1 row without an SKU, name or price (row 4). Columns that were not used: "Image Src".',
    );
  });

  it('changes nothing if the last row is bad or there is none, and is refused without a file', async () => {
    const { kit, upload, products } = await open();
    const before = await products();
    const bad = await upload([...bigCatalogue(4500), 'X,Kettle,n/a']);
    assert.deepEqual([bad.state, bad.attempts], ['failed', 1]);
    assert.match(bad.error, /^Row 4502: the price "n\/a"/);
    assert.match((await upload('sku,name,price\n')).error, /no products/);
    assert.deepEqual(await products(), before);

    await assert.rejects(kit.store.jobs.schedule(ImportCatalogue), /catalogue/);
  });

  it('stops between two transactions when it is cancelled, and goes on from its checkpoint', async () => {
    const { shop } = await open();
    const files = { catalogue: [...bigCatalogue(4500)].join('') };
    const cancel = new AbortController();
    const saveProducts = (...args) => shop.saveProducts(...args).then(() => cancel.abort());
    const cancelling = Object.assign(Object.create(shop), { saveProducts });
    const tenant = { id: 'tea' };

    const first = await runJob(
      ImportCatalogue,
      {},
      {
        tenant,
        files,
        services: { demo: { shop: cancelling } },
        signal: cancel.signal,
      },
    );
    assert.deepEqual([first.state, first.checkpoints], ['cancelled', [{ done: 2000, total: 4500 }]]);
    const second = await runJob(
      ImportCatalogue,
      {},
      {
        tenant,
        files,
        services: { demo: { shop } },
        checkpoint: first.checkpoints[0],
      },
    );
    assert.deepEqual(
      second.progress.map(({ done }) => done),
      [4000, 4500],
    );
    assert.deepEqual(await tallyOf(shop, 'tea'), eachOnce(4500));
  });

  it('imports each row once when its process is killed halfway, in the middle of a transaction', async () => {
    const services = {};
    const heartbeatTimeoutMs = 1000;
    const { platform, database, jobs } = await openPlatform({ plugins, services, heartbeatTimeoutMs });
    const folder = await newFolder();
    const { shop } = (services.demo = await openDemoServices(platform.knex, { folder }));
    await shop.saveSettings('acme', { email: 'acme@example.com', currency: 'USD' });
    const id = await jobs.schedule(ImportCatalogue, {}, { files: { catalogue: bigCatalogue(20_000) } });

    const params = { database, folder, hangsAfter: 10_000 };
    const node = await startNode({
      database,
      heartbeatTimeoutMs,
      plugins: new URL('import-node.ts', import.meta.url),
      params,
    });
    await node.reported({ hanging: true });
    await node.kill();
    assert.deepEqual(await tallyOf(shop, 'acme'), eachOnce(10_000));

    await platform.start();
    const { result, logs } = await inState(jobs, id, 'succeeded');
    assert.deepEqual(result, { rows: 20_000, products: 20_000, passedOver: 0 });
    assert.equal(logs[0].message, 'Resuming after 10000 of 20000 rows.');
    assert.deepEqual(await tallyOf(shop, 'acme'), eachOnce(20_000));
  });
});
