import assert from 'node:assert/strict';
import { JobSchedule } from '../../platform/index.js';
import { shopPlugins, trade } from '../support/admin-shop.js';
import { ACME_ADMIN, addUser, OPERATOR, visitAs } from '../support/admin.js';
import { accessibilityFaults, logInAt, serveAdmin, useBrowser } from '../support/browser.js';
import { defineJob, inState, usePlatforms } from '../support/platform.js';

const PHONE = { width: 360, height: 740 };
const LONG = 'Unbroken'.repeat(12);

describe('the admin in a browser', function () {
  this.timeout(120_000);
  const newPage = useBrowser();
  const open = usePlatforms();
  let server;
  afterEach(() => server?.close());

  async function arrive(user, options, ...morePlugins) {
    const shop = shopPlugins();
    const opened = await open({ plugins: [...shop.plugins, ...morePlugins], start: { name: 'node-1' } });
    const ids = await trade(opened.acme, shop, 'A');
    await addUser(opened.platform, user);
    server = await serveAdmin(opened.platform);
    const page = await newPage(options);
    await logInAt(page, server.url, user.name);
    const loaded = (click) => Promise.all([page.waitForEvent('load'), click.click()]);
    return {
      ...opened,
      shop,
      ids,
      page,
      go: (name, within = page) => loaded(within.getByRole('link', { name, exact: true }).first()),
      press: (name, within = page) => loaded(within.getByRole('button', { name, exact: true })),
      sees: (text) => page.getByText(text).first().waitFor(),
    };
  }

  for (const javaScriptEnabled of [true, false]) {
    describe(javaScriptEnabled ? 'with JavaScript' : 'without JavaScript', () => {
      it('lets a merchant fix a failure, change a schedule, and find and cancel a job', async () => {
        const { page, go, press, sees, shop, ids, jobs, schedules } = await arrive(ACME_ADMIN, {
          javaScriptEnabled,
        });
        await go('Failures');
        shop.supplier.isUp = true;
        await go('Retry all', page.getByRole('row', { name: /Supplier sync/ }));
        await press('Retry');
        await inState(jobs, ids.awaiting, 'succeeded');

        await go('Schedule');
        await go('Clear old carts');
        await page.getByLabel('On these days, at this time').check();
        assert.equal(await page.getByLabel('Unit').isVisible(), false);
        await page.getByLabel('Sun').uncheck();
        const time = page.locator('[name=weeklyTime]');
        await time.fill('9');
        await press('Save');
        await sees('can be read in more than one way');
        assert.equal(await page.getByLabel('Sun').isChecked(), false);
        await time.fill('9:30 pm');
        if (!javaScriptEnabled) await press('Preview');
        await page.locator('#preview').getByText('21:30', { exact: true }).nth(4).waitFor();
        await time.press('Enter');
        await sees('The schedule of Clear old carts has been saved.');
        const days = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
        assert.deepEqual((await schedules.get(shop.sweep)).schedule, JobSchedule.weekly(days, '21:30'));
        await press('Pause', page.getByRole('row', { name: /Product feed/ }));
        assert.equal((await schedules.get(shop.feed)).paused, true);

        await go('Jobs');
        await page.getByRole('searchbox').fill('a-88');
        await press('Search');
        await page.getByLabel(javaScriptEnabled ? 'Select every job' : `Select job ${ids.later}`).check();
        await press('Cancel');
        await inState(jobs, ids.later, 'cancelled');

        await go('Audit trail');
        await sees('Every 6 hours');
        await page.locator('summary.user').click();
        await press('简体中文');
        assert.equal(await page.locator('h1').innerText(), '操作记录');
        await page.locator('summary.user').click();
        await press('退出登录');
        await sees('您已退出登录');
      });

      it('lets an operator limit and suspend a store, give it a user, and see the nodes', async () => {
        const { page, go, press, sees, platform } = await arrive(OPERATOR, { javaScriptEnabled });
        await page.getByRole('searchbox').fill('glob');
        await press('Search');
        await go('Limits');
        await page.getByLabel('Cap').fill('5');
        await press('Save');
        await press('Suspend the store');
        await press('Suspend');
        const { maxConcurrency, suspended } = await platform.tenants.get('globex');
        assert.deepEqual([maxConcurrency, suspended], [5, true]);

        await go('Users');
        await page.getByLabel('User name').fill('globex-owner');
        await press('Add');
        const merchant = await newPage({ javaScriptEnabled });
        await logInAt(merchant, server.url, 'globex-owner', await page.locator('.secret').innerText());
        await merchant.getByText('This store is suspended').waitFor();

        await go('All stores');
        await go('Nodes');
        await sees('node-1');
        await go('Schedule');
        await press('Run now', page.getByRole('row', { name: /Exchange rates/ }));
        await sees('Exchange rates has been started.');
      });
    });
  }

  it('updates a list by itself, but not from under a selection', async () => {
    const { page, go, sees, shop, ids, jobs } = await arrive(ACME_ADMIN, {});
    await page.clock.install();
    await go('Jobs');
    const box = page.getByLabel(`Select job ${ids.later}`);
    await box.check();
    await box.press('Enter');
    await jobs.schedule(shop.receipt, { orderId: 'newcomer' });
    let requests = 0;
    page.on('request', (request) => (requests += Number(request.resourceType() === 'xhr')));
    await page.clock.runFor(11_000);
    assert.deepEqual([requests, await box.isChecked()], [0, true]);
    assert.equal((await jobs.get(ids.later)).state, 'scheduled');
    assert.ok(await page.getByLabel('Select every job').evaluate((all) => all.indeterminate));
    await box.uncheck();
    await box.blur();
    await page.clock.runFor(5000);
    await sees('newcomer');
  });

  it('reaches every section from the menu on a phone, with no script', async () => {
    const { page, go } = await arrive(ACME_ADMIN, { viewport: PHONE, javaScriptEnabled: false });
    const audit = page.getByRole('link', { name: 'Audit trail' });
    const menu = page.getByRole('button', { name: 'Menu', exact: true });
    await menu.press('Enter');
    await page.getByLabel('Close the menu').click();
    assert.equal(await audit.isVisible(), false);
    await menu.click();
    await go('Audit trail');
    assert.equal(await page.locator('h1').innerText(), 'Audit trail');
  });

  const LOOKS = {
    'on a desktop, in the light, in English': {},
    'on a phone, in the dark, in Chinese': {
      viewport: PHONE,
      colorScheme: 'dark',
      locale: 'zh-CN',
    },
  };
  for (const [name, look] of Object.entries(LOOKS)) {
    it(`passes axe and fits the screen, even with long names, ${name}`, async () => {
      const wordy = defineJob(({ eventLog }) => eventLog.write(LONG, { category: LONG }), {
        name: LONG,
        subscriptions: [{ topic: LONG }],
      });
      const { page, shop, ids, platform, events, jobs } = await arrive(
        { ...OPERATOR, name: LONG },
        look,
        wordy,
      );
      await inState(jobs, (await events.publish(LONG, { [LONG]: LONG }))[0], 'succeeded');
      await platform.tenants.update('acme', { name: LONG });
      await visitAs(platform, { ...ACME_ADMIN, name: LONG }).post('/stores/acme/tokens', { name: LONG });
      const inStore = [
        '',
        '/schedules',
        `/schedules/${shop.feed.jobTypeId}`,
        '/jobs',
        `/jobs/${ids.failed}`,
        '/failures',
        '/batches',
        `/batches/${ids.batch}`,
        '/events',
        `/events/${ids.event}`,
        '/log',
        '/plugins',
        '/users',
        '/tokens',
        '/settings',
        '/audit',
        '/matching-jobs/delete',
      ];
      const faults = [];
      for (const path of [
        '',
        '/nodes',
        '/unserved',
        '/account',
        '/login',
        ...inStore.map((end) => `/stores/acme${end}`),
      ]) {
        assert.equal((await page.goto(server.url + path)).status(), 200, path);
        faults.push(...(await accessibilityFaults(page)));
        if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth))
          faults.push(`${path} is too wide`);
      }
      assert.deepEqual(faults, []);
    });
  }
});
