import assert from 'node:assert/strict';
import Koa from 'koa';
import { createAdmin, createAdminApp } from '../../admin/index.js';
import { JobSchedule } from '../../platform/index.js';
import { ACME_ADMIN, addUser, PASSWORD } from '../support/admin.js';
import { accessibilityFaults, logInAt, serveAdmin, useBrowser } from '../support/browser.js';
import { defineJob, defineRecurring, usePlatforms } from '../support/platform.js';
import { tlsProxy } from '../support/tls-proxy.js';
import { until } from '../support/until.js';

describe("the admin's forms in a browser", function () {
  this.timeout(120_000);
  const newPage = useBrowser();
  const open = usePlatforms();
  const job = defineJob();
  const sweep = defineRecurring(JobSchedule.everyHours(6), undefined, { name: 'Sweep' });
  const EDITOR = `/stores/acme/schedules/${sweep.jobTypeId}`;
  const servers = [];
  afterEach(() => servers.splice(0).forEach((server) => server.close()));

  async function served(starting) {
    servers.push(await starting);
    return servers.at(-1).url;
  }

  const button = (page, name) => page.getByRole('button', { name, exact: true });
  const loaded = (page, doing) => Promise.all([page.waitForEvent('load'), doing]);
  const press = (page, name) => loaded(page, button(page, name).click());
  const sees = (page, text) => page.getByText(text).filter({ visible: true }).first().waitFor();

  async function centreOf(locator) {
    await locator.scrollIntoViewIfNeeded();
    const { x, y, width, height } = await locator.boundingBox();
    return [x + width / 2, y + height / 2] as const;
  }

  /** The admin in a host that has a login of its own, which does not lead back to the page that was asked for. */
  async function embedded(options) {
    const opened = await open({ plugins: [job, sweep] });
    const host = { posts: 0, answersAt: 0 };
    const app = new Koa().use(async (ctx, next) => {
      if (ctx.path === '/sign-in') {
        ctx.cookies.set('host_user', 'owner');
        ctx.body = 'Welcome to the shop';
        return;
      }
      await next();
      if (ctx.method !== 'POST') return;
      // Keeps the browser on its page until it has sent as many forms as the test wants.
      host.posts += 1;
      await until(() => host.posts >= host.answersAt);
    });
    const authorize = (ctx) => (ctx.cookies.get('host_user') ? ACME_ADMIN : ctx.redirect('/sign-in'));
    const url = await served(
      serveAdmin(opened.platform, app.use(createAdmin(opened.platform, { authorize }))),
    );
    const page = await newPage(options);
    await page.goto(url);
    await sees(page, 'Welcome to the shop');
    return { ...opened, host, url, page };
  }

  for (const javaScriptEnabled of [true, false]) {
    describe(`embedded, ${javaScriptEnabled ? 'with' : 'without'} JavaScript`, () => {
      it('make one token of two clicks, a reload, and going back and forward', async () => {
        const { host, url, page, sql } = await embedded({ javaScriptEnabled });
        await page.goto(`${url}/stores/acme/tokens`);
        await page.locator('[name=name]').fill('Warehouse');
        const at = await centreOf(page.locator('.foot button'));
        host.answersAt = 2;
        await page.mouse.click(...at);
        await until(() => host.posts === 1);
        await page.mouse.click(...at);

        const secret = await page.locator('.secret').innerText();
        await page.reload();
        await page.goBack();
        await page.goForward();
        assert.equal(await page.locator('.secret').innerText(), secret);
        assert.deepEqual([host.posts, (await sql('SELECT FROM storejobs.api_tokens')).length], [2, 1]);
      });

      it("keep typed text through the editor's other buttons and an expired login", async () => {
        const { url, page, schedules } = await embedded({ javaScriptEnabled });
        await schedules.set(sweep, JobSchedule.everyHours(2));
        await page.goto(url + EDITOR);
        const [every, date] = [page.locator('[name=every]'), page.locator('[name=date]')];
        await every.fill('7');
        await date.fill('2090-01-05');
        await loaded(page, date.press('Enter'));
        await sees(page, 'press the button of the one that you mean');
        for (const name of ['Pause', 'Resume', 'Run now', 'Reset to the default']) {
          await loaded(page, button(page, name).press('Enter'));
          assert.deepEqual([await every.inputValue(), await date.inputValue()], ['7', '2090-01-05'], name);
        }

        await page.context().clearCookies({ name: 'host_user' });
        await press(page, 'Save');
        await sees(page, 'Nothing was changed. Log in again');
        await loaded(page, page.getByRole('link', { name: 'Log in again' }).click());
        await page.goto(url + EDITOR);
        await sees(page, 'What you typed is below');
        await press(page, 'Save');
        const { schedule, paused } = await schedules.get(sweep);
        assert.deepEqual([schedule.every, paused], [7, false]);
      });
    });
  }

  it('ignore the second click of a double click if it lands on the next page', async () => {
    const { host, url, page, jobs, schedules } = await embedded({});
    const id = await jobs.schedule(job);
    await jobs.cancel(id);
    // The editor's Pause and Resume stand outside their form.
    for (const [path, first, second] of [
      [`/stores/acme/jobs/${id}`, 'Retry', 'Cancel'],
      [EDITOR, 'Pause', 'Resume'],
    ]) {
      await page.goto(url + path);
      await press(page, first);
      await page.mouse.move(...(await centreOf(button(page, second))));
      await page.evaluate(() => addEventListener('submit', () => (document.title = 'sent')));
      await page.mouse.down({ clickCount: 2 });
      await page.mouse.up({ clickCount: 2 });
      assert.notEqual(await page.title(), 'sent');
    }
    const [{ state }, { paused }] = [await jobs.get(id), await schedules.get(sweep)];
    assert.deepEqual([host.posts, state, paused], [2, 'enqueued', true]);
  });

  it('drop an error when its field is changed, and say that a login has ended without losing the text', async () => {
    const { url, page } = await embedded({});
    await page.clock.install();
    await page.goto(url + EDITOR);
    const every = page.locator('[name=every]');
    await every.fill('soon');
    await press(page, 'Save');
    assert.equal(await page.locator('.field .error').count(), 1);
    await every.fill('7');
    assert.equal(await page.locator('.field .error').count(), 0);

    await page.context().clearCookies({ name: 'host_user' });
    await page.clock.runFor(5000);
    await sees(page, 'so this page is no longer updated');
    assert.equal(await every.inputValue(), '7');
    assert.deepEqual(await accessibilityFaults(page), []);
  });

  it('work behind a TLS proxy that spreads requests over two nodes, with secure cookies', async () => {
    const { platform, database } = await open();
    await addUser(platform, ACME_ADMIN);
    const nodes = [];
    for (const each of [platform, (await open({ database })).platform])
      nodes.push(await served(serveAdmin(each, Object.assign(createAdminApp(each), { proxy: true }))));
    const url = await served(tlsProxy(nodes));
    const page = await newPage({ ignoreHTTPSErrors: true });
    const origins = new Set();
    page.on('request', (request) => origins.add(new URL(request.url()).origin));

    await logInAt(page, `${url}/stores/acme/users`, 'owner');
    await page.getByLabel('User name').fill('clerk');
    await loaded(page, button(page, 'Add').dblclick());
    const password = await page.locator('.secret').innerText();
    await page.reload();
    assert.equal(await page.locator('.secret').innerText(), password);
    assert.deepEqual(origins, new Set([new URL(url).origin]));
    const cookies = await page.context().cookies();
    assert.deepEqual(cookies.map(({ name, secure }) => [name, secure]).sort(), [
      ['storejobs_csrf', true],
      ['storejobs_session', true],
    ]);
  });

  it('can be used with the keyboard alone and no script, with the focus always in sight', async () => {
    const { platform, jobs, schedules } = await open({ plugins: [job, sweep] });
    const id = await jobs.schedule(job);
    await addUser(platform, ACME_ADMIN);
    const url = await served(serveAdmin(platform));
    const page = await newPage({ javaScriptEnabled: false });
    const { keyboard } = page;
    const enter = () => loaded(page, keyboard.press('Enter'));

    async function tabTo(target) {
      const handle = await target.first().elementHandle();
      for (let presses = 0; presses < 60; presses += 1) {
        const { isThere, isMarked } = await handle.evaluate((element) => {
          const { outlineStyle, boxShadow } = getComputedStyle(element);
          return {
            isThere: element === document.activeElement,
            isMarked: outlineStyle !== 'none' || boxShadow !== 'none',
          };
        });
        if (isThere) return assert.ok(isMarked, `The focus on ${target} cannot be seen.`);
        await keyboard.press('Tab');
      }
      assert.fail(`Tab does not reach ${target}.`);
    }
    const follow = async (target) => tabTo(target).then(enter);
    const link = (name) => page.getByRole('link', { name, exact: true });

    await page.goto(url);
    await tabTo(page.locator('[name=name]'));
    await keyboard.type('owner');
    await keyboard.press('Tab');
    await keyboard.type(PASSWORD);
    await enter();

    await follow(link('Jobs'));
    await tabTo(page.getByLabel(`Select job ${id}`));
    await keyboard.press('Space');
    await follow(button(page, 'Delete'));
    await keyboard.press('Tab');
    await keyboard.press('Enter');
    await follow(button(page, 'Delete'));
    assert.equal(await jobs.get(id), undefined);

    await follow(link('Schedule'));
    await follow(link('Sweep'));
    await tabTo(page.locator('[name=time]'));
    await keyboard.type('9:30');
    await enter();
    await sees(page, 'year first');
    await page.locator('[name=date]:focus').waitFor();
    await keyboard.type('01012090');
    await enter();
    assert.equal((await schedules.get(sweep)).pausedUntil.toISOString(), '2090-01-01T06:30:00.000Z');
    await tabTo(page.locator('[name=every]'));
    await keyboard.type('8');
    await enter();
    assert.equal((await schedules.get(sweep)).schedule.every, 8);
  });
});
