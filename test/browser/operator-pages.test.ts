import assert from 'node:assert/strict';
import { addUser, OPERATOR } from '../support/admin.js';
import { logInAt, serveAdmin, useBrowser } from '../support/browser.js';
import { defineJob, inState, times, usePlatforms } from '../support/platform.js';
import { startProxy } from '../support/proxy.js';
import { until } from '../support/until.js';

describe("an operator's open pages", function () {
  this.timeout(60_000);
  const newPage = useBrowser();
  const open = usePlatforms();
  const job = defineJob(undefined, { name: 'Import' });
  const closers = [];
  afterEach(() => Promise.all(closers.splice(0).map((each) => each.close())));

  /** An operator whose admin reaches the database through a proxy. */
  async function arrive(path) {
    const direct = await open({ plugins: [job] });
    await addUser(direct.platform, OPERATOR);
    const proxy = await startProxy(direct.database);
    const server = await serveAdmin((await open({ database: proxy.url })).platform);
    closers.push(server, proxy);
    const page = await newPage();
    await page.clock.install();
    await logInAt(page, server.url + path, OPERATOR.name);
    /** Lets the page's timer run until it shows the text, or no longer does. */
    const comesTo = (text, isShown = true) =>
      until(
        async () => {
          await page.clock.runFor(5000);
          return (await page.getByText(text).first().isVisible()) === isShown;
        },
        { what: `${text}` },
      );
    return { ...direct, proxy, page, url: server.url, comesTo };
  }

  it('keep Unserved types up to date', async () => {
    const { platform, jobs, comesTo } = await arrive('/unserved');
    await comesTo('No work is stranded');
    await jobs.scheduleMany(job, times(37), { delayMs: 1e9 });
    await comesTo(/^37$/);
    await platform.start();
    await comesTo('No work is stranded');
    await comesTo('No job server is running', false);
  });

  it('say that PostgreSQL is away, change nothing meanwhile, and carry on with the same login', async () => {
    const { jobs, proxy, page, url, comesTo } = await arrive('/stores/acme');
    const id = await jobs.schedule(job, {}, { delayMs: 1e9 });
    const other = await page.context().newPage();
    await other.goto(`${url}/stores/acme/jobs/${id}`);
    const offline = await page.locator('#offline').textContent();

    const comeBack = proxy.goDown();
    await comesTo(offline);
    await other.getByRole('button', { name: 'Cancel', exact: true }).click();
    await other.getByText('The database is not answering').first().waitFor();
    for (const path of ['', '/nodes', '/unserved', '/stores/acme', '/stores/acme/failures']) {
      const response = await other.goto(url + path);
      assert.equal(response.status(), 503);
      assert.doesNotMatch(await response.text(), /127\.0\.0\.1|ECONN|on time/);
    }
    await inState(jobs, id, 'scheduled');

    await jobs.schedule(job);
    comeBack();
    await comesTo('Import is waiting');
    await comesTo(offline, false);
  });
});
