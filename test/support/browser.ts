import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { createAdminApp, DEFAULT_PATH } from '../../admin/index.js';
import { PASSWORD } from './admin.js';

/** Chromium's path, if it is on the PATH. The headless shell comes first, since it takes half the time. */
export function findChromium() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const places = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'].flatMap(
    (name) => folders.map((folder) => join(folder, name)),
  );
  return places.find((place) => existsSync(place));
}

/** Serves the standalone admin, or an app that has the admin in it, on loopback. */
export async function serveAdmin(platform, app = createAdminApp(platform)) {
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}${DEFAULT_PATH}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** Fills in the login page that `url` leads to. */
export async function logInAt(page, url, name, password = PASSWORD) {
  await page.goto(url);
  await page.locator('[name=name]').fill(name);
  await page.locator('[name=password]').fill(password);
  await page.locator('[name=password]').press('Enter');
  await page.locator('.side').waitFor();
}

/** What axe finds wrong with the open page, as lines. */
export async function accessibilityFaults(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'] }));
  return violations.map(({ id, impact, nodes }) => `${page.url()}: ${impact} ${id} at ${nodes[0].target}`);
}

/**
 * Call this inside a `describe`. It gives a function that opens a page in a fresh browser profile. A script
 * error or a breach of the Content-Security-Policy on any page fails the test.
 */
export function useBrowser() {
  let browser;
  const faults = [];

  before(async function () {
    const executablePath = findChromium();
    if (executablePath === undefined) {
      assert.notEqual(process.env.CI, 'true', 'Chromium is not on the PATH.');
      console.log('    Chromium is not on the PATH, so the browser tests are skipped.');
      this.skip();
    }
    browser = await chromium.launch({ executablePath });
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    assert.deepEqual(faults.splice(0), []);
  });
  after(() => browser?.close());

  return async function newPage(options = {}) {
    const page = await (await browser.newContext({ locale: 'en-GB', ...options })).newPage();
    page.setDefaultTimeout(20_000);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on(
      'console',
      (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()),
    );
    return page;
  };
}
