import assert from 'node:assert/strict';
import { FROM_SOURCE, useNpmStart } from '../support/admin-process.js';
import { logInAt, useBrowser } from '../support/browser.js';
import { newClusterFolder } from '../support/cluster.js';

describe('a first run of npm start, in a browser', function () {
  this.timeout(120_000);
  const newPage = useBrowser();
  const npmStart = useNpmStart();
  let data;
  before(async () => (data = await newClusterFolder()));
  after(() => data?.remove());

  it('runs the sample job, and keeps a schedule changed to 10 seconds through kill -9', async () => {
    const first = npmStart({ command: FROM_SOURCE, args: ['--data', data.folder] });
    const login = await first.ready();
    const page = await newPage();
    const go = (name) => page.getByRole('link', { name, exact: true }).click();
    await logInAt(page, login.url, login.name, login.password);
    assert.equal(await page.locator('.crumbs').innerText(), 'Manage > Monitor > Jobs');

    await go('Hudson Books');
    await go('Event log');
    await page.getByText('The sample dynamic job ran with Id 1002.').waitFor();

    await go('Schedule');
    const row = page.getByRole('row', { name: /Sample recurring job/ });
    await row.getByText('Every 3 minutes').waitFor();
    await row.getByRole('link', { name: 'Edit' }).click();
    await page.getByLabel('Every', { exact: true }).fill('10');
    await page.getByLabel('Unit').selectOption('seconds');
    await page.getByRole('button', { name: 'Save' }).click();
    await row.getByText('Every 10 seconds').waitFor();

    // The log updates by itself. Two runs could not come this close together on the old schedule.
    await go('Event log');
    await page.getByText('The sample recurring job ran.').nth(1).waitFor({ timeout: 60_000 });

    await first.stop('SIGKILL');
    const second = await npmStart({ args: ['--data', data.folder] }).ready();
    await page.context().clearCookies();
    await logInAt(page, second.url, login.name, login.password);
    await go('Hudson Books');
    await go('Schedule');
    await row.getByText('Every 10 seconds').waitFor();
    const nextRun = await row.locator('[data-label="Next run"] time').getAttribute('datetime');
    assert.ok(Date.parse(nextRun) <= Date.now() + 10_000);

    await go('All stores');
    await go('West Lake Tea');
    await go('Schedule');
    assert.doesNotMatch(await row.innerText(), /10 seconds/);
  });
});
