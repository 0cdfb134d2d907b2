// The store admin's guides have numbered steps. Each is carried out here by the words that it has in bold.
import assert from 'node:assert/strict';
import { NonRetryableError } from '../../platform/index.js';
import { ImportCatalogue } from '../../plugins/catalogue-import/index.js';
import { read } from '../docs/pages.js';
import { addUser } from '../support/admin.js';
import { logInAt, serveAdmin, useBrowser } from '../support/browser.js';
import { defineJob } from '../support/platform.js';
import { useShops } from '../worked-plugins/shop.js';

/** A link, a button or a choice, or a field with what to put in it. */
const INSTRUCTION = /\*\*(.+?)\*\*(?:, (enter|choose) `(.+?)`)?/g;

async function follow(page, guide, heading) {
  const section = read(guide).split(`\n## ${heading}\n`)[1].split('\n## ')[0];
  const steps = section.match(/^\d\. .*(\n {3}.*)*/gm).join(' ');
  for (const [, name, verb, value] of steps.matchAll(INSTRUCTION)) {
    const named = new RegExp(`^\\s*${name}\\b`);
    const field = page.getByLabel(named).filter({ visible: true });
    if (verb === 'enter') await field.first().fill(value);
    else if (verb === 'choose') {
      const buffer = Buffer.from(/```csv\n(.*?)```/s.exec(section)[1]);
      await field.setInputFiles({ name: value, mimeType: 'text/csv', buffer });
    } else if (await page.locator('#sections a', { hasText: named }).count()) {
      await page.getByRole('button', { name: 'Menu' }).click();
      await page.locator('#sections').getByRole('link', { name: named }).click();
    } else {
      const pressable = page.getByRole('link', { name: named }).or(page.getByRole('button', { name: named }));
      await pressable
        .or(field.and(page.locator('[type=radio], [type=checkbox]')))
        .first()
        .click();
    }
    await page.waitForLoadState();
  }
}

describe("the store admin's guides, on a phone without JavaScript", function () {
  this.timeout(120_000);
  const newPage = useBrowser();
  const openShop = useShops();
  let server;
  afterEach(() => server?.close());

  async function logIn(plugins) {
    const shop = await openShop({ plugins, smtp: false });
    await addUser(shop.kit.platform, { name: 'owner', role: 'admin', tenantId: 'tea' });
    server = await serveAdmin(shop.kit.platform);
    const page = await newPage({ viewport: { width: 390, height: 844 }, javaScriptEnabled: false });
    await logInAt(page, server.url, 'owner');
    return { ...shop, page };
  }

  it('find a job and retry it', async () => {
    let isDown = true;
    const send = () => (isDown ? Promise.reject(new NonRetryableError('No mail server')) : 'sent');
    const job = defineJob(send, { name: 'Send receipt', lookupFields: ['orderId'] });
    const { kit, page } = await logIn([job]);
    const ids = await kit.store.jobs.scheduleMany(job, [{ orderId: '1001' }, { orderId: '1002' }]);
    await kit.drain();
    isDown = false;
    await follow(page, 'docs/store-jobs.md', 'Find a job and retry it');
    await kit.drain();
    const states = await Promise.all(ids.map(async (id) => (await kit.store.jobs.get(id)).state));
    assert.deepEqual(states, ['succeeded', 'failed']);
  });

  it('import a price list, and add a fortnightly report', async () => {
    const reports = new URL('../../plugins/daily-sales-report', import.meta.url);
    const { kit, shop, page } = await logIn([ImportCatalogue, reports]);
    await follow(page, 'docs/running-jobs.md', 'Run a job');
    await kit.drain();
    const imported = await shop.rows('products', 'tea').whereLike('sku', 'A-%').orderBy('sku').pluck('name');
    assert.deepEqual(imported, ['Green tea', 'Teapot, large']);

    await follow(page, 'docs/running-jobs.md', 'Add a schedule');
    const added = (await kit.store.schedules.list()).find(({ label }) => label === 'Fortnightly sales');
    assert.equal(added.nextRunAt.toISOString(), '2031-03-07T22:00:00.000Z');
  });
});
