import assert from 'node:assert/strict';
import { DateTime } from 'luxon';
import { shopPlugins, trade } from '../../support/admin-shop.js';
import { ACME_ADMIN, listedJobs, nextPage, OPERATOR, unescapeHtml, visitAs } from '../../support/admin.js';
import { batchInState, defineJob, inState, times, usePlatforms } from '../../support/platform.js';

const JOBS = '/stores/acme/jobs';

describe('the pages of jobs', () => {
  const open = usePlatforms();

  async function openShop(start = false, ...more) {
    const shop = shopPlugins();
    const opened = await open({ plugins: [...shop.plugins, ...more], start });
    const owner = visitAs(opened.platform, ACME_ADMIN);
    const find = async (query) => listedJobs(await owner.get(`${JOBS}?${new URLSearchParams(query)}`));
    return { ...opened, shop, owner, find };
  }

  it('find a job by its id or by a value, as people type them, but not by a secret or a field name', async () => {
    const { jobs, shop, find } = await openShop();
    const order = await jobs.schedule(shop.receipt, {
      orderId: 'TR-90417',
      note: 'say "hi" 50%_off\\ 你好，世界',
    });
    const sync = await jobs.schedule(shop.stock, {
      sku: 'rug',
      apiKey: 'sk_live_secret',
      odd: 'nul\0 half\ud800 \\u0000',
    });

    for (const q of ['TR-90417', ' tr-90417 ', '#90417', '９０４１７', '"hi"', '%_off\\', '你好，世界']) {
      assert.deepEqual(await find({ q }), [order], q);
    }
    for (const q of [sync, `#${sync}`, 'rug', 'half']) assert.deepEqual(await find({ q }), [sync], q);
    for (const q of ['sk_live_secret', 'sk_', '••••', 'orderId', 'T%7', '\0', "'; --"])
      assert.deepEqual(await find({ q }), [], q);
  });

  it("filter by state, type, and days in the store's zone", async () => {
    const { jobs, shop, find, sql, owner } = await openShop();
    const [early, late] = await jobs.scheduleMany(shop.receipt, times(2));
    const reminder = await jobs.schedule(shop.reminder, {}, { delayMs: 60_000 });
    await Promise.all([jobs.cancel(early), jobs.cancel(late)]);
    for (const [id, at] of [
      [early, '2024-03-01 23:59:59.999999+03'],
      [late, '2024-03-02 00:00+03'],
    ]) {
      await sql('UPDATE storejobs.history SET finished_at = ? WHERE id = ?', [at, id]);
    }
    assert.deepEqual(await find({}), [reminder, late, early]);
    assert.deepEqual(await find({ state: 'scheduled' }), [reminder]);
    assert.deepEqual(await find({ type: shop.receipt.jobTypeId }), [late, early]);
    assert.deepEqual(await find({ period: 'hour' }), [reminder]);
    assert.deepEqual(await find({ to: '2024-03-01' }), [early]);
    assert.deepEqual(await find({ from: '2024/3/2', to: '2024-03-02' }), [late]);
    assert.match(
      (await owner.get(`${JOBS}?from=2024-03-02&to=2024-03-01`)).says,
      /first date is after the last/,
    );
    for (const query of ['state=done', 'type=1', 'cursor=x', 'batch=-1'])
      assert.equal((await owner.get(`${JOBS}?${query}`)).status, 400);
  });

  it("keep the store's counts out of a search, and offer to look in the other states", async () => {
    const { jobs, shop, owner } = await openShop();
    const id = await jobs.schedule(shop.receipt, { orderId: 'A-17' });
    assert.match((await owner.get(`${JOBS}?state=failed`)).says, /Enqueued 1 Processing 0/);

    const { says, text } = await owner.get(`${JOBS}?state=failed&q=A-17`);
    assert.match(says, /Enqueued Processing .* No jobs match/);
    const [, wider] = /href="[^"]*(\/stores[^"]+)">Search in every state/.exec(text);
    assert.deepEqual(listedJobs(await owner.get(unescapeHtml(wider))), [id]);
  });

  it('go through a long list page by page', async () => {
    const { jobs, shop, owner } = await openShop();
    const ids = await jobs.scheduleMany(shop.receipt, times(120));
    const seen = [];
    for (let path = JOBS; path;) {
      const page = await owner.get(path);
      seen.push(...listedJobs(page));
      path = nextPage(page);
    }
    assert.deepEqual(seen, ids.toReversed());
  });

  it("show a job's data, progress, errors, log and relatives, with stack traces for operators only", async () => {
    const { platform, acme, shop, owner } = await openShop(true);
    const ids = await trade(acme, shop, 'x');
    const page = await owner.get(`${JOBS}/${ids.failed}`);
    for (const text of [
      'sku x-204 apiKey ••••',
      '40 of 120 done',
      'Attempt 2',
      'with the key ••••',
      `afterwards .* Send receipt #${ids.awaiting}`,
    ]) {
      assert.match(page.says, new RegExp(text));
    }
    assert.doesNotMatch(page.says, /Stack trace/);
    assert.match(
      (await visitAs(platform, OPERATOR).get(`${JOBS}/${ids.failed}`)).says,
      /Stack trace .*admin-shop\.ts/,
    );

    assert.match(
      (await owner.get(`${JOBS}/${ids.awaiting}`)).says,
      new RegExp(`runs after job #${ids.failed}, which has failed`),
    );
    const due = DateTime.fromJSDate((await acme.jobs.get(ids.later)).scheduledAt, {
      zone: 'Europe/Istanbul',
    });
    assert.match(
      (await owner.get(`${JOBS}/${ids.later}`)).says,
      new RegExp(`not due until [^.]*${due.toFormat('HH:mm')}`),
    );
  });

  it('show what a job holds or says as text, and mask a secret that it returns', async () => {
    const html = '<img src=x onerror=alert(1)>$t(nav.jobs){{id}}';
    const echo = defineJob(
      async ({ data, log, eventLog }) => {
        log(html);
        await eventLog.write(html, { category: html });
        if (data.fail) throw new Error(html);
        return { html, url: `https://example.com/?key=${encodeURIComponent(data.key)}`, key: 'renewed' };
      },
      { name: html, description: html, secretFields: ['key'], retry: { maxAttempts: 1 } },
    );
    const { jobs, owner } = await openShop(true, echo);
    const [good, bad] = await jobs.scheduleMany(echo, [
      { [html]: html, key: 'top"secret/1' },
      { fail: 'yes' },
    ]);
    await Promise.all([inState(jobs, good, 'succeeded'), inState(jobs, bad, 'failed')]);
    for (const path of ['', '/jobs', `/jobs/${good}`, `/jobs/${bad}`, '/failures', '/log', '/plugins']) {
      const { text, says } = await owner.get(`/stores/acme${path}`);
      assert.ok(says.includes(html), path);
      assert.doesNotMatch(text, /<img src=x|top.{1,9}secret|renewed/, path);
    }
  });

  it('change the selected jobs that an action applies to, and ask before deleting', async () => {
    const { jobs, shop, owner } = await openShop();
    const [a, b, untouched] = await jobs.scheduleMany(shop.reminder, times(3), { delayMs: 3_600_000 });
    const act = (action, fields) => owner.post(`/stores/acme/selected-jobs/${action}`, fields);
    const states = () => Promise.all([a, b, untouched].map(async (id) => (await jobs.get(id))?.state));

    assert.match((await act('cancel', {})).says, /Tick the jobs first/);
    assert.match((await act('retry', { id: a })).says, /Nothing was changed/);
    await act('cancel', { id: a });
    assert.match((await act('run', { id: [a, b] })).says, /The job is now due/);
    assert.deepEqual(await states(), ['cancelled', 'enqueued', 'scheduled']);

    const question = await act('delete', { id: [a, b] });
    assert.match(question.says, /Delete 2 jobs\?.*( Cart reminder #\d+){2} Delete/);
    assert.deepEqual(await states(), ['cancelled', 'enqueued', 'scheduled']);
    await act('delete', question.hidden);
    assert.deepEqual(await states(), [undefined, undefined, 'scheduled']);
    assert.match(
      (await owner.get('/stores/acme/audit')).says,
      new RegExp(`Cancelled jobs Cart reminder #${a} Scheduled 1 job cancelled owner`),
    );
  });

  it('change all that match, beyond the page, but none that arrived after the question', async () => {
    const { jobs, shop, owner, find } = await openShop();
    await jobs.scheduleMany(
      shop.receipt,
      times(2500, () => ({ channel: 'import' })),
    );
    const other = await jobs.schedule(shop.receipt, { channel: 'web' });
    const question = await owner.get('/stores/acme/matching-jobs/cancel?q=import');
    assert.match(question.says, /Cancel 2,500 jobs\?.*“import”/);
    assert.match((await owner.get(JOBS)).says, /Selected: Cancel Delete All that match Retry all that match/);
    const newcomer = await jobs.schedule(shop.receipt, { channel: 'import' });

    assert.equal(
      (await owner.post('/stores/acme/matching-jobs/cancel', { ...question.hidden, from: 'soon' })).status,
      400,
    );
    assert.match(
      (await owner.post('/stores/acme/matching-jobs/cancel', question.hidden)).says,
      /2,500 jobs have been cancelled/,
    );
    assert.deepEqual(await find({ state: 'enqueued' }), [newcomer, other]);
  });

  it('group failures by cause, whatever ids their messages name, and retry one group', async () => {
    const failing = defineJob(({ data }) => Promise.reject(new Error(data.error)), {
      retry: { maxAttempts: 1 },
    });
    const { platform, database, jobs } = await openShop(true, failing);
    const errors = [
      'No stock of A-1 today',
      'No stock of ZZ-204 today',
      'No stock of 7 today',
      'Mail to a@example.com bounced',
      'Mail to b@example.org bounced',
    ];
    const ids = await jobs.scheduleMany(
      failing,
      errors.map((error) => ({ error })),
    );
    await Promise.all(ids.map((id) => inState(jobs, id, 'failed')));
    await platform.stop();

    const owner = visitAs((await open({ database })).platform, ACME_ADMIN);
    const page = await owner.get('/stores/acme/failures');
    assert.match(page.says, /No stock of \S+ today 3 .* Mail to \S+ bounced 2 /);
    const question = await owner.get(
      unescapeHtml(/\/stores\/acme\/matching-jobs\/retry[^"]+/.exec(page.text)[0]),
    );
    const { says } = await owner.post('/stores/acme/matching-jobs/retry', question.hidden);
    assert.match(says, /^ 3 jobs will be tried again. Failures .* bounced 2 /);
    assert.deepEqual(listedJobs(await owner.get(`${JOBS}?state=enqueued`)), ids.slice(0, 3).reverse());
  });

  it('show a batch with its members and what follows it, and retry or cancel it', async () => {
    const { acme, jobs, shop, owner, find } = await openShop(true);
    const { batch, nextBatch } = await trade(acme, shop, 'x');
    assert.match(
      (await owner.get('/stores/acme/batches')).says,
      /Import of x.csv #\d+ Failed 4 of 4 done · 1 failed/,
    );
    assert.match(
      (await owner.get(`/stores/acme/batches/${batch}`)).says,
      /Row 2 has no price.*Batches that run afterwards .* After x.csv/,
    );
    assert.equal((await find({ batch })).length, 4);

    assert.match(
      (await owner.post(`/stores/acme/batches/${batch}/retry`)).says,
      /The job will be tried again/,
    );
    await owner.post(`/stores/acme/batches/${nextBatch}/cancel`, { confirmed: 'yes' });
    await batchInState(jobs, nextBatch, 'cancelled');
    assert.match((await owner.get('/stores/acme/batches')).says, /Cancelled 1 of 1 done · 1 cancelled/);
  });

  it("link an event and its jobs, and keep one subscriber's secret out of the others' pages and searches", async () => {
    const { acme, events, shop, owner, find } = await openShop(true);
    const { event } = await trade(acme, shop, 'x');
    await events.publish('cart.viewed');
    assert.match(
      (await owner.get('/stores/acme/events')).says,
      /cart.viewed #\d+ None .* order.paid #\d+ orderId x-1003 card ••••/,
    );
    const ids = listedJobs(await owner.get(`/stores/acme/events/${event}`));
    assert.equal(ids.length, 2);
    for (const id of ids) {
      assert.match(
        (await owner.get(`${JOBS}/${id}`)).says,
        new RegExp(`card •••• .*Caused by Event #${event}`),
      );
    }
    assert.equal((await find({ q: 'x-1003' })).length, 2);
    assert.deepEqual(await find({ q: 'x_hidden' }), []);
  });

  it('list the event log by level, page by page', async () => {
    const { eventLog, owner } = await openShop();
    await eventLog.write('The first warning', { eventType: 'Warning' });
    await Promise.all(times(55, (n) => eventLog.write(`Line ${n}`)));
    const first = await owner.get('/stores/acme/log');
    assert.equal(first.says.match(/Line \d+/g).length, 50);
    assert.match((await owner.get(nextPage(first))).says, /Line 4 .*Line 0 .*The first warning/);
    assert.doesNotMatch((await owner.get('/stores/acme/log?level=Warning')).says, /Line \d/);
    assert.match(
      (await owner.get('/stores/acme/log?level=Error')).says,
      /Nothing has been logged at this level/,
    );
  });
});
