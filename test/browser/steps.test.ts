import assert from 'node:assert/strict';
import { createDemo } from '../../plugins/demo-store/demo.js';
import { FulfilOrder } from '../../plugins/order-fulfilment/index.js';
import { addUser } from '../support/admin.js';
import { accessibilityFaults, logInAt, serveAdmin, useBrowser } from '../support/browser.js';
import { MINUTE, useTestPlatforms } from '../support/test-kit.js';
import { useFolders } from '../worked-plugins/shop.js';

describe("a demo order's steps, in a browser", function () {
  this.timeout(120_000);
  const newPage = useBrowser();
  const open = useTestPlatforms();
  const newFolder = useFolders();
  let server;
  afterEach(() => server?.close());

  it('are undone when it is rejected, and ship it when it is retried and approved', async () => {
    const demo = createDemo();
    const plugins = [new URL('../../plugins/order-fulfilment', import.meta.url), ...demo.plugins];
    const kit = await open({ plugins, services: demo.services });
    await kit.platform.tenants.remove(kit.store.tenantId);
    await demo.prepare(kit.platform, { folder: await newFolder() });
    await kit.drain();
    await addUser(kit.platform, { name: 'owner', role: 'admin', tenantId: 'hudson-books' });
    server = await serveAdmin(kit.platform);
    const [{ id }] = await kit.findJobs({ job: FulfilOrder, tenantId: 'hudson-books' });

    const page = await newPage({ viewport: { width: 390, height: 844 } });
    const press = (name) => page.getByRole('button', { name }).click();
    const steps = async () => (await page.locator('.timeline h3').allInnerTexts()).join(', ');
    async function afterTheJobHasRun(ms = 0) {
      await page.getByRole('status').first().waitFor();
      await kit.advance(ms);
      await page.goto(`${server.url}/stores/hudson-books/jobs/${id}`);
    }
    await logInAt(page, server.url, 'owner');
    await page.getByRole('link', { name: 'One approval is waiting' }).click();
    await page.getByLabel('Comment').fill('The address is incomplete.');
    await press('Reject');
    await afterTheJobHasRun();
    assert.equal(await steps(), 'read order Done, reserve Undone, charge Undone, review Rejected');
    await page.getByText('The address is incomplete.').waitFor();
    assert.deepEqual(await accessibilityFaults(page), []);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);

    await press(/Retry from here.*reserve/);
    await press(/^Retry from here$/);
    await afterTheJobHasRun();
    await press('Approve');
    await afterTheJobHasRun(MINUTE / 2);
    assert.equal(
      await steps(),
      'read order Done, reserve Done, charge Done, review Approved, label Done, parcel Done',
    );
  });
});
