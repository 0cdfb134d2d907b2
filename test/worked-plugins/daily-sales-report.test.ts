import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { parse } from 'csv-parse/sync';
import { JobSchedule } from 'storejobs';
import {
  CountSales,
  DailySalesReport,
  SalesReport,
  SendSalesReport,
} from '../../plugins/daily-sales-report/index.js';
import { defineRecurring } from '../support/platform.js';
import { DAY, HOUR } from '../support/test-kit.js';
import { CUSTOMER, useShops } from './shop.js';

const plugins = [DailySalesReport, CountSales, SendSalesReport];
const subjectsTo = (store, mails) =>
  mails
    .filter(({ to }) => to[0] === `${store}@example.com`)
    .map(({ source }) => /^Subject: (.*)/m.exec(source)[1]);

function attachedRows({ source }) {
  const [, base64] = /filename=sales-.*\r\n\r\n([^-]+)/.exec(source);
  return parse(Buffer.from(base64, 'base64'), {
    bom: true,
    relax_column_count: true,
    skip_empty_lines: true,
  });
}

describe('the daily sales report', () => {
  const open = useShops();

  it("counts the store's day by the same zone rules as its schedule", async () => {
    const tenants = [{ id: 'tea', timeZone: 'America/Vancouver' }, { id: 'rugs' }];
    const { kit, mails, buy } = await open({ plugins, tenants, now: '2027-01-19T23:30-07:00' });
    await buy('late');
    await kit.advance(HOUR);
    await buy('after midnight');
    await kit.advanceTo('2027-01-20T07:00-07:00');
    assert.deepEqual(subjectsTo('tea', mails), ['Sales of 2027-01-19: 1 order, $12.50']);
  });

  it("goes out at 07:00 store time, and counts the store's own day, also one of 25 hours", async () => {
    const { kit, mails, buy, rugs } = await open({ plugins, now: '2024-11-02T23:59:59.999-04:00' });
    await buy('the day before');
    await kit.advance(1);
    await buy('first');
    await buy('elsewhere', { store: rugs });
    await kit.advance(25 * HOUR - 1);
    await buy('last', { sku: 'B' });
    await kit.advance(1);
    await buy('the day after');

    await kit.advanceTo('2024-11-04T06:59:59.999-05:00');
    assert.deepEqual(subjectsTo('tea', mails), ['Sales of 2024-11-02: 1 order, $12.50']);
    await kit.advance(1);
    assert.equal(subjectsTo('tea', mails)[1], 'Sales of 2024-11-03: 2 orders, $52.50');
    assert.deepEqual(subjectsTo('rugs', mails), [
      'Sales of 2024-11-02: 0 orders, $0.00',
      'Sales of 2024-11-03: 1 order, $12.50',
    ]);
  });

  it("reports each day and each order once across a month's end on which the clocks go forward", async () => {
    const tenants = [{ id: 'tea', timeZone: 'Europe/Berlin' }, { id: 'rugs' }];
    const monthly = defineRecurring(JobSchedule.monthly(31, '02:30'));
    const { kit, mails, buy } = await open({
      plugins: [...plugins, monthly],
      tenants,
      now: '2024-03-30T23:59+01:00',
    });
    await buy('on the 30th');
    for (const time of ['03-31T00:00+01:00', '03-31T23:59+02:00', '04-01T00:00+02:00']) {
      await kit.advanceTo(`2024-${time}`);
      await buy(time);
    }
    await kit.advanceTo('2024-04-02T07:00+02:00');
    assert.deepEqual(subjectsTo('tea', mails), [
      'Sales of 2024-03-30: 1 order, $12.50',
      'Sales of 2024-03-31: 2 orders, $25.00',
      'Sales of 2024-04-01: 1 order, $12.50',
    ]);

    // 02:30 does not exist on 31 March, and April has no 31st.
    await kit.advanceTo('2024-04-30T12:00Z', { outage: true });
    await kit.drain();
    assert.deepEqual(
      (await kit.findJobs({ job: monthly, tenantId: 'tea' })).map(({ scheduledAt }) => scheduledAt),
      [new Date('2024-03-31T03:00+02:00'), new Date('2024-04-30T02:30+02:00')],
    );
  });

  it('attaches a sheet in which what looks like a formula stays text', async () => {
    const { kit, shop, mails, buy } = await open({ plugins, now: '2024-06-01T12:00-04:00' });
    await shop.saveProducts('tea', [{ sku: '-C', name: '@SUM(A1)', cents: 199 }]);
    await buy('a', { quantity: 3 });
    await buy('b', { sku: '-C', customer: { ...CUSTOMER, name: '=1+1', address: '+b@example.com' } });
    await kit.advance(DAY);
    assert.deepEqual(attachedRows(mails.find(({ to }) => to[0] === 'tea@example.com')), [
      ['Tea Shop', '2024-06-01', 'USD'],
      ['Orders', 'Sales'],
      ['2', '39.49'],
      ['SKU', 'Best-selling products', 'Quantity', 'Sales'],
      ['A', 'Green tea', '3', '37.5'],
      ["'-C", "'@SUM(A1)", '1', '1.99'],
      ['E-mail', 'Best customers', 'Orders', 'Sales'],
      ['customer-1@example.com', 'Customer 1', '1', '37.5'],
      ["'+b@example.com", "'=1+1", '1', '1.99'],
    ]);
  });

  it('waits for a section that has failed, and goes out when that is retried', async () => {
    let isDown = true;
    const execute = ({ jobData }, next) =>
      isDown && jobData.data.section === 'products' ? assert.fail('Down') : next();
    const options = { middleware: [{ execute }], retry: { maxAttempts: 1 }, now: '2024-06-01T06:00-04:00' };
    const { kit, mails } = await open({ plugins, ...options });
    await kit.advance(2 * HOUR);
    assert.equal(mails.length, 0);

    isDown = false;
    const [failed] = await kit.findJobs({ state: 'failed' });
    await kit.store.jobs.retryBatch(failed.batchId);
    assert.deepEqual(
      (await kit.drain()).map(({ name }) => name),
      ['Count sales', 'Send sales report'],
    );
    assert.equal(mails.length, 1);
  });

  it('can be made for any day or period, downloaded, and put on a schedule', async () => {
    const { kit, mails, buy, rugs } = await open({ plugins: [SalesReport], now: '2024-02-29T23:30-05:00' });
    await buy('leap day', { customer: { ...CUSTOMER, name: '=1+1' } });
    await buy('elsewhere', { store: rugs });
    await kit.advance(HOUR);
    await buy('March', { sku: 'B' });
    const { jobs, schedules } = kit.store;
    const run = async (data) => (await jobs.schedule(SalesReport, data), (await kit.drain())[0]);

    const { id, result } = await run({});
    assert.equal(result, 'Sales of 2024-02-29: 1 order, $12.50');
    assert.match(await text(await jobs.readFile(id, 'report')), /"customer-1@example.com","'=1\+1",1,12.5/);
    assert.equal((await run({ day: '2024-03-01' })).result, 'Sales of 2024-03-01: 1 order, $40.00');
    assert.equal(
      (await run({ period: 'month' })).result,
      'Sales of 2024-02-01 to 2024-02-29: 1 order, $12.50',
    );
    assert.match(
      (await run({ period: 'month', day: '2023-12-31' })).result,
      /2023-12-01 to 2023-12-31: 0 orders/,
    );

    const fortnightly = JobSchedule.weekly(['fri'], '07:00', { everyWeeks: 2, from: '2024-03-08' });
    await schedules.addOrUpdate('fortnightly', SalesReport, fortnightly, {
      period: 'fortnight',
      delivery: 'mail',
    });
    await kit.advance(22 * DAY);
    assert.deepEqual(
      mails.map(({ source }) => /^Subject: (.*)/m.exec(source)[1]),
      [
        'Sales of 2024-02-23 to 2024-03-07: 2 orders, $52.50',
        'Sales of 2024-03-08 to 2024-03-21: 0 orders, $0.00',
      ],
    );
  });

  it('makes up each day of an outage', async () => {
    const { kit, mails } = await open({ plugins, now: '2024-06-01T12:00-04:00' });
    await kit.advance(3 * DAY, { outage: true });
    assert.deepEqual(
      subjectsTo('tea', mails).sort(),
      [1, 2, 3].map((day) => `Sales of 2024-06-0${day}: 0 orders, $0.00`),
    );
  });
});
