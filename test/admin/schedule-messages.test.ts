import assert from 'node:assert/strict';
import fc from 'fast-check';
import { loadCatalogues } from '../../admin/pages/wording/catalogues.js';
import { scheduleInWords } from '../../admin/pages/wording/schedule-words.js';
import { Words } from '../../admin/pages/wording/words.js';
import { JobSchedule, nextRuns } from '../../platform/index.js';
import { ACME_ADMIN, visitAs } from '../support/admin.js';
import { defineRecurring, gate, inState, memoryLogger, usePlatforms } from '../support/platform.js';
import { HOUR, MINUTE, useTestPlatforms } from '../support/test-kit.js';
import { until } from '../support/until.js';

const RARELY = JobSchedule.cron('0 4 29 2 *');
const down = () => Promise.reject(new Error('The supplier is down.'));
const failing = (schedule, execute = down, more = {}) =>
  defineRecurring(schedule, execute, { name: 'Sync', retry: { delayMs: 10 * MINUTE }, ...more });

/** The owner of the store "acme" on a schedule's pages. */
function ownerOf(platform, { jobTypeId }, language = 'en') {
  const { get, post } = visitAs(platform, { ...ACME_ADMIN, language });
  return {
    reads: async (path) => (await get(`/stores/acme${path}`)).says,
    presses: async (button, fields?) =>
      (await post(`/stores/acme/schedules/${jobTypeId}/${button}`, fields)).says,
  };
}

describe('a recurring job that keeps failing', () => {
  const open = usePlatforms();
  const openKit = useTestPlatforms();
  const now = '2031-01-01T00:00Z';

  it('shows its error and its next attempt, and says what Run now and Pause do to it', async () => {
    const job = failing(RARELY);
    const { platform, jobs, schedules } = await open({ plugins: [job], start: true });
    const owner = ownerOf(platform, job);
    const id = await schedules.trigger(job);
    const { scheduledAt } = await inState(jobs, id, 'scheduled');
    const { lastError, retryAt } = await schedules.get(job);
    assert.deepEqual([lastError, retryAt], ['The supplier is down.', scheduledAt]);
    for (const path of ['/schedules', `/schedules/${job.jobTypeId}`]) {
      const says = await owner.reads(path);
      assert.match(says, /Failed, retrying .* Next attempt:/);
      assert.match(says, /The supplier is down/);
    }

    assert.match(await owner.presses('run'), /Sync was waiting to be tried again, and is being tried now/);
    await until(async () => (await jobs.get(id)).errors.length === 2);
    assert.match(await owner.presses('pause'), /Sync is paused\. Its failed run will not be tried again/);
    const { state, error, logs } = await jobs.get(id);
    assert.deepEqual([state, error], ['failed', 'The supplier is down.']);
    assert.match(logs[0].message, /its schedule was paused/);
  });

  it('is not retried if it fails after the pause', async () => {
    const [begun, mayFail] = [gate(), gate()];
    const job = failing(RARELY, () => (begun.open(), mayFail.opened.then(down)), { retry: { delayMs: 0 } });
    const { platform, jobs, schedules } = await open({ plugins: [job], start: true });
    const id = await schedules.trigger(job);
    await begun.opened;
    assert.match(await ownerOf(platform, job).presses('pause'), /Its last run has not ended, and goes ahead/);
    mayFail.open();
    assert.equal((await inState(jobs, id, 'failed')).attempts, 1);
  });

  it('keeps a retry that falls after the pause, and those of a run that was asked for during it', async () => {
    const job = failing(RARELY, down, { retry: { delayMs: 10 * MINUTE, maxAttempts: 3 } });
    const kit = await openKit({ plugins: [job], now });
    const { jobs, schedules } = kit.store;
    const attemptsAfterAnHour = async (id) => (await kit.advance(HOUR), (await jobs.get(id)).attempts);
    const first = await schedules.trigger(job);
    await kit.drain();
    await schedules.pause(job, { until: '2031-01-01T00:01Z' });
    assert.equal(await attemptsAfterAnHour(first), 3);

    await schedules.pause(job);
    assert.equal(await attemptsAfterAnHour(await schedules.trigger(job)), 3);
    await jobs.retry(first);
    assert.equal(await attemptsAfterAnHour(first), 6);

    const last = await schedules.trigger(job);
    await kit.drain();
    await schedules.resume(job);
    await schedules.pause(job);
    assert.equal(await attemptsAfterAnHour(last), 1);
  });

  it('shows and pauses the run whose turn it is while it makes up for an outage', async () => {
    const job = failing(JobSchedule.daily('01:00'), down, { missedRuns: { all: 3 } });
    const kit = await openKit({ plugins: [job], now });
    const [{ id }] = await kit.advance(60 * HOUR, { outage: true });
    const { lastJobId, lastError } = await kit.store.schedules.get(job);
    assert.deepEqual([lastJobId, lastError], [id, 'The supplier is down.']);
    await kit.store.schedules.pause(job);
    await kit.advance(HOUR);
    assert.deepEqual(
      (await kit.findJobs()).map(({ state, attempts }) => `${state} ${attempts}`),
      ['failed 1', 'failed 1', 'failed 1'],
    );
  });
});

describe('Resume', () => {
  const open = usePlatforms();

  it('says what still keeps a schedule from running', async () => {
    const job = failing(RARELY);
    const { platform, plugins, schedules } = await open({ plugins: [job] });
    const resume = async (language?) => (
      await schedules.pause(job),
      ownerOf(platform, job, language).presses('resume')
    );
    assert.match(await resume(), /Sync is no longer paused\. It will not run until a server/);
    await platform.start();
    assert.match(await resume(), /Sync runs on its schedule again/);
    await plugins.disable(job);
    assert.match(await resume(), /no longer paused\. It will not run while its plugin is disabled/);
    assert.match(await resume('zh-CN'), /已取消暂停。 ?插件停用期间不会运行/);
    await platform.tenants.suspend('acme');
    assert.match(await resume(), /no longer paused\. It will not run while the store is suspended/);
  });
});

describe('a schedule in words', () => {
  const open = usePlatforms();
  const catalogues = loadCatalogues(memoryLogger());
  const inWords = (expression, language = 'en') =>
    scheduleInWords(new Words(catalogues, language, 'UTC'), JobSchedule.cron(expression));

  it('says which weeks, and which day of the month', () => {
    const inBoth = (schedule) =>
      ['en', 'zh-CN'].map((language) =>
        scheduleInWords(new Words(catalogues, language, 'America/Adak'), schedule),
      );
    assert.deepEqual(
      inBoth(JobSchedule.weekly(['mon', 'fri'], '09:00', { everyWeeks: 3, from: '2031-01-01' })),
      [
        'Every 3 weeks on Monday and Friday at 09:00, from the week of 1 Jan 2031',
        '每 3 周的周一和周五 09:00，从 2031年1月1日所在的一周开始',
      ],
    );
    assert.deepEqual(inBoth(JobSchedule.monthly('first mon', '09:00')), [
      'On the first Monday of each month at 09:00',
      '每月第一个周一 09:00',
    ]);
  });

  it('lists the times of a step that does not come round evenly', () => {
    const sentences = {
      '*/15 * * * *': 'Every 15 minutes',
      '*/45 * * * *': 'At 0 and 45 minutes past the hour',
      '25/20 * * * *': 'At 25 and 45 minutes past the hour',
      '*/45 * * * * *': 'At 0 and 45 seconds past the minute',
      '0 */7 * * *': 'At 00:00, 07:00, 14:00 and 21:00',
      '*/15 */13 * * *': 'Every 15 minutes, in the hours that start at 00:00 and 13:00',
      '0 9 */10 * *': 'At 09:00, on day 1, 11, 21, and 31 of the month',
      '0 9 1 */5 *': 'At 09:00, on day 1 of the month, only in January, June, and November',
      '0 9 * * 1/2': 'At 09:00, only on Sunday, Monday, Wednesday, and Friday',
      '0 9 1,LW * *': 'At 09:00, on day 1 and the last weekday of the month',
    };
    for (const [expression, words] of Object.entries(sentences)) assert.equal(inWords(expression), words);
    assert.equal(inWords('*/45 * * * *', 'zh-CN'), '在整点后的第 0 和 45 分钟');
  });

  it('says "every" so many minutes or hours only if all the gaps are that long', () => {
    const property = fc.property(
      fc.boolean(),
      fc.nat(23),
      fc.integer({ min: 2, max: 24 }),
      (isHours, start, step) => {
        const expression = isHours ? `0 ${start}/${step} * * *` : `${start}/${step} * * * *`;
        const runs = nextRuns(JobSchedule.cron(expression), {
          timeZone: 'UTC',
          after: new Date(0),
          count: 32,
        });
        const isEven = runs
          .slice(1)
          .every((at, index) => at - runs[index] === step * (isHours ? HOUR : MINUTE));
        assert.equal(/every \d/i.test(inWords(expression)), isEven, expression);
        assert.equal(/每隔/.test(inWords(expression, 'zh-CN')), isEven, expression);
      },
    );
    fc.assert(property, { seed: 16, numRuns: 100 });
  });

  it('says "or" between a day of the month and a weekday', () => {
    assert.equal(inWords('0 9 13 * FRI'), 'At 09:00, on day 13 of the month or on any Friday');
    assert.equal(
      inWords('0 9 1,L 3 MON#2,5L'),
      'At 09:00, on day 1 and the last day of the month or on the month’s second Monday or the month’s last Friday, only in March',
    );
    assert.equal(inWords('0 9 1-2 * 1-2', 'zh-CN'), '在09:00, 每月 1和2 号，或者每周一或周二');
  });

  it('previews no time that has already run before a change of zone', async () => {
    const job = failing(JobSchedule.daily('09:00'));
    const { platform, schedules, sql } = await open({ plugins: [job] });
    await platform.tenants.update('acme', { timeZone: 'UTC' });
    await schedules.pause(job, { until: '2047-01-20T05:00Z' });
    await sql('UPDATE storejobs.schedules SET last_wall_time = ?', [Date.parse('2047-01-20T09:00Z')]);
    const owner = ownerOf(platform, job);
    const firstRunIn = (says) =>
      says
        .split('next five runs')[1]
        .match(/(\d\d) Jan\D+(?:2047\D+)?(\d\d:\d\d)/)
        .slice(1);
    const firstWith = async (expression) =>
      firstRunIn(await owner.presses('preview', { kind: 'cron', expression }));
    assert.deepEqual(firstRunIn(await owner.reads(`/schedules/${job.jobTypeId}`)), ['21', '09:00']);
    assert.deepEqual(await firstWith('0 9,15 * * *'), ['20', '15:00']);
    assert.deepEqual(await firstWith('0 8 * * *'), ['20', '08:00']);
  });

  it('tells apart the times that the clock shows twice', async () => {
    const job = failing(JobSchedule.cron('*/30 * * * *'));
    const { platform, schedules } = await open({ plugins: [job] });
    await platform.tenants.update('acme', { timeZone: 'Europe/Berlin' });
    const read = () => ownerOf(platform, job).reads(`/schedules/${job.jobTypeId}`);
    await schedules.pause(job, { until: '2047-10-27T00:10Z' });
    const says = await read();
    assert.match(says, /until 27 Oct 2047 02:10 UTC\+2/);
    assert.deepEqual(says.split('next five runs')[1].match(/\d\d:\d\d UTC\S+/g), [
      '02:30 UTC+2',
      '02:00 UTC+1',
      '02:30 UTC+1',
      '03:00 UTC+1',
      '03:30 UTC+1',
    ]);
    await schedules.pause(job, { until: '2047-10-27T02:00Z' });
    assert.doesNotMatch(await read(), /UTC[+-]/);
  });
});
