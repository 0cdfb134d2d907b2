import assert from 'node:assert/strict';
import { JobSchedule } from '../../../platform/index.js';
import { shopPlugins } from '../../support/admin-shop.js';
import { ACME_ADMIN, OPERATOR, unescapeHtml, visitAs } from '../../support/admin.js';
import { inState, usePlatforms } from '../../support/platform.js';

describe('the Schedule tab', () => {
  const open = usePlatforms();
  const shop = shopPlugins();
  const pathOf = (plugin) => `/stores/acme/schedules/${plugin.jobTypeId}`;
  const report = pathOf(shop.report);

  async function openShop() {
    const opened = await open({ plugins: shop.plugins });
    const current = () => opened.schedules.get(shop.report);
    return { ...opened, current, owner: visitAs(opened.platform, ACME_ADMIN) };
  }

  it('saves each kind of schedule as people type it, and says it in words', async () => {
    const { owner, current, globex } = await openShop();
    const days = ['mon', 'thu'];
    const cases = [
      [
        { kind: 'interval', every: ' ９０ ', unit: 'minutes' },
        JobSchedule.everyMinutes(90),
        'Every 90 minutes',
      ],
      ...['9:30', '09.30', '９：３０', '9:30 am', '上午9点半'].map((weeklyTime) => [
        { kind: 'weekly', days, weeklyTime },
        JobSchedule.weekly(days, '09:30'),
        'Every Monday and Thursday at 09:30',
      ]),
      [
        { kind: 'weekly', days: 'sun', weeklyTime: '9:30 pm' },
        JobSchedule.weekly(['sun'], '21:30'),
        'Every Sunday at 21:30',
      ],
      [
        { kind: 'monthly', day: '31', monthlyTime: '6am', timeZone: 'asia/tokyo' },
        JobSchedule.monthly(31, '06:00', { timeZone: 'Asia/Tokyo' }),
        'On the last day of each month at 06:00 (Asia/Tokyo)',
      ],
      [
        { kind: 'weekly', days: 'fri', weeklyTime: '9:30', everyWeeks: '2', from: '2031-01-03' },
        JobSchedule.weekly(['fri'], '09:30', { everyWeeks: 2, from: '2031-01-03' }),
        'Every other Friday at 09:30, from the week of 3 Jan 2031',
      ],
      [
        { kind: 'namedDay', ordinal: 'last', weekday: 'weekday', namedDayTime: '5 pm' },
        JobSchedule.monthly('last weekday', '17:00'),
        'On the last weekday of each month at 17:00',
      ],
      [
        { kind: 'cron', expression: ' 0  9 * * mon-fri' },
        JobSchedule.cron('0 9 * * MON-FRI'),
        'At 09:00, Monday through Friday',
      ],
    ];
    for (const [form, schedule, words] of cases) {
      const { says } = await owner.post(report, form);
      assert.deepEqual((await current()).schedule, schedule);
      assert.ok(says.includes(`${words} Default: Every day at 07:00`), says);
      assert.match(says, /Daily sales report Custom/);
    }
    assert.equal((await globex.schedules.get(shop.report)).isOverridden, false);
    assert.equal((await current()).lastJobId, undefined);

    assert.doesNotMatch((await owner.post(`${report}/reset`)).says, /Custom/);
    assert.equal((await current()).isOverridden, false);
  });

  it('keeps what was typed in a refused form, and says what to fix', async () => {
    const { owner, current } = await openShop();
    const cases = [
      [{ kind: 'interval', every: '1.5', unit: 'hours' }, 'every', /use 90 minutes/],
      [{ kind: 'weekly', days: 'mon', weeklyTime: '9' }, 'weeklyTime', /more than one way/],
      [{ kind: 'weekly', days: 'mon', weeklyTime: '9:00', everyWeeks: '0' }, 'everyWeeks', /from 1 to 52/],
      [{ kind: 'monthly', day: '32', monthlyTime: '06:00' }, 'day', /from 1 to 31/],
      [
        { kind: 'cron', expression: '0 25 * * *' },
        'expression',
        /“25” does not fit the hour field, which takes 0 to 23/,
      ],
      [{ kind: 'cron', expression: '"><b>' }, 'expression', /This one has only 1/],
      [
        { kind: 'cron', expression: '@daily', timeZone: 'Europe/Lodnon' },
        'timeZone',
        /Did you mean Europe\/London/,
      ],
    ];
    for (const [form, field, message] of cases) {
      const page = await owner.post(report, form);
      assert.equal(page.status, 422);
      assert.match(page.says, message);
      const [, name, value] = /name="(\w+)" type="text" value="([^"]*)"[^>]*aria-invalid/.exec(page.text);
      assert.deepEqual([name, unescapeHtml(value)], [field, form[field]]);
    }
    assert.match(
      (await owner.post(report, { kind: 'weekly', weeklyTime: '09:00' })).says,
      /Tick at least one day/,
    );
    assert.equal((await current()).isOverridden, false);
  });

  it('stays on the schedule when something else is pressed after a refusal', async () => {
    const { owner } = await openShop();
    const { hidden } = await owner.get(report);
    const refused = await owner.post(report, { ...hidden, kind: 'weekly', days: 'mon', weeklyTime: 'soon' });
    assert.equal(refused.says.match(/“soon” is not a time/g).length, 1);
    const { says } = await owner.post(`${report}/pause`, refused.hidden);
    assert.match(says, /is paused.*Change the schedule/);
  });

  it("keeps to a plugin's bounds", async () => {
    const { owner } = await openShop();
    const often = { kind: 'interval', every: '5', unit: 'minutes' };
    assert.match(
      (await owner.post(pathOf(shop.feed), often)).says,
      /too often. This job needs at least 1 h between runs/,
    );
    assert.equal((await owner.post(pathOf(shop.invoice), often)).status, 403);
    assert.equal((await owner.post(`${pathOf(shop.invoice)}/pause`)).status, 403);
  });

  it('previews the five runs that saving then gives, in the zone of the store', async () => {
    const { owner, current } = await openShop();
    for (const form of [
      { kind: 'monthly', day: '5', monthlyTime: '04:00' },
      { kind: 'interval', every: '5000', unit: 'hours' },
    ]) {
      const { text } = await owner.post(`${report}/preview`, form);
      const runs = [...text.matchAll(/<\/span> <time datetime="([^"]+)">([\d:]+)</g)];
      assert.equal(runs.length, 5);
      if (form.kind === 'monthly') assert.match(`${runs[4][1]} ${runs[4][2]}`, /-05T01:00:00.000Z 04:00$/);
      assert.notEqual((await current()).schedule.kind, form.kind);
      await owner.post(report, form);
      assert.equal((await current()).nextRunAt.toISOString(), runs[0][1]);
    }
  });

  it('tells the second of two editors, and lets them save again', async () => {
    const { platform, owner, current } = await openShop();
    const [revision] = (await owner.get(report)).hidden.revision;
    await visitAs(platform, OPERATOR).post(report, { kind: 'interval', every: '2', unit: 'hours', revision });

    const mine = { kind: 'interval', every: '3', unit: 'hours' };
    const told = await owner.post(report, { ...mine, revision });
    assert.equal(told.status, 409);
    assert.match(told.says, /Someone else changed this schedule .* It is now “Every 2 hours”/);
    assert.match(told.text, /name="every" type="text" value="3"/);
    assert.match((await owner.post(`${report}/reset`, { revision })).says, /Someone else has just changed/);
    assert.equal((await current()).schedule.every, 2);

    const again = () => owner.post(report, { ...mine, ...told.hidden });
    for (const page of await Promise.all([again(), again()])) assert.equal(page.status, 200);
    const { says } = await owner.get('/stores/acme/audit');
    assert.match(says, /Every 2 hours Every 3 hours owner .* Every day at 07:00 Every 2 hours ops/);
    assert.equal(says.match(/Changed a schedule/g).length, 2);
  });

  it("pauses for good or until a time in the store's zone, and resumes", async () => {
    const { owner, current } = await openShop();
    await owner.post(`${report}/pause`);
    assert.equal((await current()).nextRunAt, undefined);
    assert.match((await owner.get(report)).says, /will not run while the schedule is paused/);

    assert.match(
      (await owner.post(`${report}/pause`, { date: '2090年1月5日', time: '9:30 pm' })).says,
      /Paused until 5 Jan 2090 21:30/,
    );
    assert.equal((await current()).pausedUntil.toISOString(), '2090-01-05T18:30:00.000Z');
    for (const [date, message] of [
      ['2001-01-01', /has passed/],
      ['01/02/2090', /year first/],
      ['2090-02-30', /year first/],
      ['', /year first/],
    ]) {
      assert.match((await owner.post(`${report}/pause`, { date })).says, message);
    }
    await owner.post(`${report}/resume`);
    assert.equal((await current()).paused, false);
  });

  it('makes one run of a double click, even if the first has already ended', async () => {
    const { platform, owner, current, jobs, sql } = await openShop();
    await platform.start();
    await owner.post('/preferences');
    const { hidden } = await owner.get(report);
    const click = () => owner.post(`${report}/run`, hidden);
    await Promise.all([click(), click()]);
    await inState(jobs, (await current()).lastJobId, 'succeeded');
    assert.match((await click()).says, /Daily sales report has been started/);
    const runs = await sql(`SELECT FROM storejobs.history WHERE tenant = 1 AND meta ->> 'schedule' = ?`, [
      shop.report.jobTypeId,
    ]);
    assert.equal(runs.length, 1);
  });

  it('shows a schedule that cannot be read, and lets it be reset', async () => {
    const { owner, sql } = await openShop();
    await sql(
      `UPDATE storejobs.schedules SET override = '{"kind":"cron","expression":"nonsense"}' WHERE id = ?`,
      [shop.report.jobTypeId],
    );
    assert.match((await owner.get('')).says, /The schedule of Daily sales report cannot be read/);
    assert.match((await owner.get(report)).says, /Save it again, or reset it/);
    await owner.post(`${report}/reset`);
    assert.match((await owner.get('')).says, /All jobs are on time/);
  });

  it('says why a schedule has stopped when its plugin is disabled', async () => {
    const { owner, current } = await openShop();
    await owner.post(`/stores/acme/plugins/${shop.report.jobTypeId}/disable`);
    assert.match(
      (await owner.post(`${report}/run`)).says,
      /cannot run while its plugin is disabled.*Plugin disabled/,
    );
    await owner.post(`/stores/acme/plugins/${shop.report.jobTypeId}/enable`);
    assert.ok((await current()).nextRunAt);
    assert.equal((await owner.post(`/stores/acme/plugins/${shop.rates.jobTypeId}/disable`)).status, 404);
  });
});
