import assert from 'node:assert/strict';
import { DEFAULT_PATH } from '../../../admin/index.js';
import { ACME_ADMIN, listedJobs, nextPage, unescapeHtml, visitAs } from '../../support/admin.js';
import { defineJob, times, usePlatforms } from '../../support/platform.js';

const JOBS = '/stores/acme/jobs';

function linkCalled(page, text) {
  const href = new RegExp(`href="([^"]+)"[^>]*>${text}<`).exec(page.text)?.[1];
  return href && unescapeHtml(href).slice(DEFAULT_PATH.length);
}

describe('finding things in the pages', () => {
  const open = usePlatforms();
  const receipt = defineJob(undefined, { lookupFields: ['orderId'] });
  const other = defineJob();

  async function openShop() {
    const opened = await open({ plugins: [receipt, other] });
    return { ...opened, owner: visitAs(opened.platform, ACME_ADMIN) };
  }

  it("lists an order's jobs with where they matched, links to the rest, and deletes only those listed", async () => {
    const { jobs, owner } = await openShop();
    const ids = await jobs.scheduleMany(
      receipt,
      ['1100', '1100', '11100'].map((orderId) => ({ orderId })),
    );
    const noted = await jobs.schedule(other, { note: '<b>Like</b> order 1100' });

    const page = await owner.get(`${JOBS}?q=1100`);
    assert.deepEqual(listedJobs(page), [ids[1], ids[0]]);
    assert.match(page.text, /orderId<\/span> <mark>1100<\/mark>/);
    assert.match(page.says, /2 in all/);
    const wider = await owner.get(linkCalled(page, 'Search everything else too'));
    assert.deepEqual(listedJobs(wider), [noted, ids[1], ids[0]]);
    assert.match(wider.text, /&lt;b&gt;Like&lt;\/b&gt; order <mark>1100/);

    const deleteAll = linkCalled(page, 'Delete all that match');
    await owner.post(deleteAll.split('?')[0], (await owner.get(deleteAll)).hidden);
    assert.deepEqual(listedJobs(await owner.get(JOBS)), [noted, ids[2]]);
    assert.match((await owner.get(deleteAll)).says, /^ No jobs are left that this applies to/);
  });

  it('shows the start of large data', async () => {
    const { jobs, owner } = await openShop();
    await jobs.schedule(receipt, { html: 'Dear Ann, '.repeat(2000), orderId: '1100' });
    assert.match((await owner.get(JOBS)).says, /orderId 1100 html Dear Ann/);
  });

  it('shows the first page in place of a later one that has been emptied', async () => {
    const { jobs, eventLog, owner, sql } = await openShop();
    const [oldest] = await jobs.scheduleMany(other, times(51));
    const back = DEFAULT_PATH + nextPage(await owner.get(JOBS));
    const fields = { id: oldest, confirmed: 'yes', back };
    assert.match(
      (await owner.post('/stores/acme/selected-jobs/delete', fields)).says,
      /^ The job has been deleted.* 50 in all/,
    );

    await Promise.all(times(51, (n) => eventLog.write(`Line ${n}`)));
    const second = nextPage(await owner.get('/stores/acme/log'));
    await sql('DELETE FROM storejobs.event_log WHERE id = (SELECT min(id) FROM storejobs.event_log)');
    assert.match((await owner.get(second)).says, /50 in all/);
  });

  it('counts each list, and goes back through it page by page', async () => {
    const { jobs, events, eventLog, owner } = await openShop();
    await jobs.scheduleMany(
      other,
      times(120, () => ({ kind: 'gift' })),
    );
    await Promise.all(
      times(120, (n) => Promise.all([events.publish('paid', { n: `${n}` }), eventLog.write(`${n}`)])),
    );
    for (const list of [
      'jobs',
      'jobs?q=gift',
      `jobs?type=${other.jobTypeId}`,
      'events',
      'log?level=Information',
    ]) {
      const pages = [await owner.get(`/stores/acme/${list}`)];
      while (nextPage(pages.at(-1))) pages.push(await owner.get(nextPage(pages.at(-1))));
      const footOf = (page) => /\d+ in all · Page \d/.exec(page.says)?.[0];
      assert.deepEqual(
        pages.map(footOf),
        [1, 2, 3].map((n) => `120 in all · Page ${n}`),
        list,
      );

      const second = await owner.get(linkCalled(pages[2], 'Previous page'));
      const first = await owner.get(linkCalled(second, 'Previous page'));
      assert.deepEqual([first, second].map(nextPage), pages.slice(0, 2).map(nextPage));
      assert.equal(linkCalled(first, 'Previous page'), undefined);
    }
  });
});
