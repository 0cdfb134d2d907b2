import assert from 'node:assert/strict';
import { DateTime } from 'luxon';
import { shopPlugins } from '../../support/admin-shop.js';
import { ACME_ADMIN, OPERATOR, visitAs } from '../../support/admin.js';
import { defineJob, inState, times, usePlatforms } from '../../support/platform.js';
import { until } from '../../support/until.js';

describe("a store's overview", () => {
  const open = usePlatforms();

  it('counts and charts a job as soon as it has run, and names a failing type until it succeeds', async () => {
    const shop = shopPlugins();
    const { platform, jobs } = await open({ plugins: [shop.stock], start: true });
    const overview = async (query = '') =>
      (await visitAs(platform, ACME_ADMIN).get(`/stores/acme${query}`)).says;
    assert.match(await overview(), /All jobs are on time.*Nothing has run in this time.*Nothing is planned/);

    const { id, errors } = await inState(jobs, await jobs.schedule(shop.stock, { sku: 'A1' }), 'failed');
    const since = DateTime.fromJSDate(errors[0].at, { zone: 'Europe/Istanbul' }).toFormat('HH:mm');
    assert.match(
      await overview(),
      new RegExp(`Supplier sync has failed since [\\w ]*${since} The supplier answered 503.*Failed 1 `),
    );

    shop.supplier.isUp = true;
    await jobs.retry(id);
    await inState(jobs, id, 'succeeded');
    for (const range of ['hour', 'day', 'week']) {
      assert.match(
        await overview(`?range=${range}`),
        /All jobs are on time.*Succeeded 1 Failed 0 .* 1 succeeded 2 failed/,
      );
    }
  });

  it('does not call all well while a job that failed is left', async () => {
    const { importRow } = shopPlugins();
    const { platform, jobs } = await open({ plugins: [importRow], start: true });
    await inState(jobs, await jobs.schedule(importRow, { row: '1', price: '' }), 'failed');
    await inState(jobs, await jobs.schedule(importRow, { row: '2', price: '5' }), 'succeeded');
    const { says } = await visitAs(platform, ACME_ADMIN).get('');
    assert.match(says, /All jobs are on time One job failed earlier, and has not been retried. Take a look/);
  });

  it('says when jobs have no server or the store is suspended, and caps its counts', async () => {
    const job = defineJob(undefined, { name: 'Import' });
    const { platform, jobs } = await open({ plugins: [job] });
    const owner = visitAs(platform, ACME_ADMIN);
    await jobs.scheduleMany(job, times(10_050));
    const later = await jobs.schedule(job, {}, { delayMs: 60_000 });
    assert.match(
      (await owner.get('')).says,
      new RegExp(`Import is waiting, because no server runs it.*Enqueued 10,000\\+.*Job #${later}`),
    );
    await platform.tenants.suspend('acme');
    assert.match((await owner.get('')).says, /This store is suspended.*Nothing starts for now/);
  });
});

describe("an operator's pages", () => {
  const open = usePlatforms();
  const shows = (operator, path, pattern) =>
    until(async () => pattern.test((await operator.get(path)).says), { what: `${pattern}` });

  it('rank stores by backlog, wait and failures, and find one by name', async () => {
    const job = defineJob();
    const { platform, acme, globex, sql } = await open({ plugins: [job] });
    await platform.tenants.add({ id: 'initech', name: 'Initech' });
    await acme.jobs.schedule(job);
    await globex.jobs.scheduleMany(job, times(30));
    await sql(
      `UPDATE storejobs.ready SET run_at = now() - interval '2 h', created_at = now() - interval '2 h' WHERE tenant = 1`,
    );
    await sql(`INSERT INTO storejobs.attempt_errors (tenant, job, attempt, error) VALUES (3, 99, 1, '{}')`);

    const operator = visitAs(platform, OPERATOR);
    await shows(
      operator,
      '',
      /No job server is running.*Stores 3 Enqueued 31 .*Globex .* 30 .*Acme .* 1 2 h.*Initech/,
    );
    await shows(operator, '?sort=wait', /Acme .*Globex .*Initech/);
    await shows(operator, '?sort=failures', /Initech .*Acme .*Globex/);
    assert.deepEqual((await operator.get('?q=+GLOB')).says.match(/Acme|Globex|Initech/g), ['Globex']);
  });

  it('show nodes with their in-process jobs, and the schedules of the whole platform', async () => {
    const shop = shopPlugins();
    const { platform } = await open({ plugins: shop.plugins, start: { name: 'web-1', concurrency: 8 } });
    const operator = visitAs(platform, OPERATOR);
    const { says } = await operator.post(`/stores/*/schedules/${shop.cache.jobTypeId}/run`);
    assert.match(says, /has been started.*Exchange rates/);
    assert.doesNotMatch(says, /Daily sales report/);
    await shows(
      operator,
      '/nodes',
      /web-1 Alive Job server Web node .* of 8 slots busy .*Refresh the cache Succeeded/,
    );
  });

  it('purge a type that no node serves, after asking, but not one that is served', async () => {
    const [retired, served] = [
      defineJob(undefined, { name: 'Retired' }),
      defineJob(undefined, { name: 'Served' }),
    ];
    const { platform, database, jobs } = await open({ plugins: [retired] });
    await open({ database, plugins: [served], start: true });
    const [id] = await jobs.scheduleMany(retired, times(3));
    const operator = visitAs(platform, OPERATOR);
    const purge = async ({ jobTypeId }, path = `/unserved/${jobTypeId}/purge`) =>
      operator.post(path, (await operator.post(path)).hidden);
    await shows(operator, '/unserved', /Retired \S+ 3 0 Purge/);

    assert.match((await purge(served)).says, /nothing was purged/);
    assert.match((await operator.post(`/unserved/${retired.jobTypeId}/purge`)).says, /Purge “Retired”\?/);
    assert.ok(await jobs.get(id));
    assert.match((await purge(retired)).says, /No work is stranded/);
    assert.equal(await jobs.get(id), undefined);
    assert.match(
      (await operator.get('/stores/*/audit')).says,
      /Purged a job type Retired 3 jobs · 0 schedules ops/,
    );
  });

  it("set a store's cap and weight, which its own admin can read about but not change", async () => {
    const { platform } = await open();
    const [operator, owner] = [visitAs(platform, OPERATOR), visitAs(platform, ACME_ADMIN)];
    const refused = await operator.post('/stores/acme/settings', { maxConcurrency: '0', weight: '1,5' });
    assert.match(refused.says, /suspend the store.*from 1 to 100\./);
    await operator.post('/stores/acme/settings', { maxConcurrency: '1,200', weight: '３' });
    for (const path of ['settings', 'suspend', 'resume']) {
      assert.equal(
        (await owner.post(`/stores/acme/${path}`, { weight: '100', confirmed: 'yes' })).status,
        403,
      );
    }
    assert.match((await owner.get('/stores/acme/audit')).says, /No cap · Weight 1 Cap 1,200 · Weight 3 ops/);
    await operator.post('/stores/acme/settings', { maxConcurrency: ' ', weight: '3' });
    const { maxConcurrency, weight } = await platform.tenants.get('acme');
    assert.deepEqual([maxConcurrency, weight], [null, 3]);
  });
});
