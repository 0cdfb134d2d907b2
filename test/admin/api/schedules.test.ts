import assert from 'node:assert/strict';
import { JobSchedule } from '../../../platform/index.js';
import { answers, fixed, platformWide, refuses, sweep, sync, useApi } from './support.js';

const SWEEP = `/schedules/${sweep.jobTypeId}`;

describe('the HTTP API, for schedules,', () => {
  const serve = useApi();

  it("lists the store's own, with secrets masked", async () => {
    const { store, other } = await serve();
    await store.schedules.addOrUpdate('feed/仓库 1', sync, JobSchedule.cron('0 4 29 2 *'), {
      apiKey: 'hush-hush',
    });
    const { schedules } = await answers(200, store.get('/schedules'));
    assert.deepEqual(schedules.map((each) => each.name).sort(), ['Billing', 'Supplier sync', 'Sweep carts']);
    const path = `/schedules/${encodeURIComponent('feed/仓库 1')}`;
    assert.deepEqual((await answers(200, store.get(path))).data, { apiKey: '••••' });
    await refuses(404, 'unknown_schedule', other.get(path));
    await refuses(404, 'unknown_schedule', other.post(`${path}/pause`));
    await refuses(404, 'unknown_schedule', store.post(`/schedules/${platformWide.jobTypeId}/trigger`));
  });

  it('takes and gives schedules for every few weeks, and for a named day of the month', async () => {
    const { store } = await serve();
    const set = (schedule) => store.put(SWEEP, { schedule });
    const schedule = { kind: 'weekly', days: ['fri'], time: '09:00', everyWeeks: 2, from: '2090-01-04' };
    const saved = await answers(200, set(schedule));
    assert.deepEqual([saved.schedule, saved.nextRunAt], [schedule, '2090-01-06T06:00:00.000Z']);
    const monthly = await answers(200, set({ kind: 'monthly', day: 'First Monday', time: '09:00' }));
    assert.equal(monthly.schedule.day, 'first mon');
    await refuses(422, 'invalid_schedule', set({ ...schedule, from: null }));
  });

  it('sets, pauses, resumes and resets for one store, and records what changed', async () => {
    const { store, other } = await serve();
    const typed = { kind: 'weekly', days: ['Thursday', 'mon'], time: '9:30 pm', timeZone: null };
    const clean = JobSchedule.weekly(['mon', 'thu'], '21:30');
    const set = await answers(200, store.put(SWEEP, { schedule: typed, ifRevision: null }));
    assert.deepEqual([set.schedule, set.isOverridden, set.timeZone], [clean, true, 'Europe/Istanbul']);
    assert.match(set.nextRunAt, /T18:30:00/);
    assert.equal((await answers(200, other.get(SWEEP))).isOverridden, false);
    await answers(200, store.put(SWEEP, { schedule: set.schedule }));

    const until = '2090-01-01T00:00:00.000Z';
    assert.equal((await answers(200, store.post(`${SWEEP}/pause`, { until }))).pausedUntil, until);
    assert.equal((await answers(200, store.post(`${SWEEP}/resume`))).paused, false);
    assert.equal((await answers(200, store.post(`${SWEEP}/reset`))).isOverridden, false);
    assert.deepEqual(
      (await store.audit()).map(({ action, before, after }) => [action, before, after]),
      [
        ['schedule.set', { schedule: sweep.defaultSchedule }, { schedule: clean }],
        ['schedule.pause', { status: 'active' }, { status: 'paused', until }],
        ['schedule.resume', { status: 'paused', until }, { status: 'active' }],
        ['schedule.reset', { schedule: clean }, { schedule: sweep.defaultSchedule }],
      ],
    );
  });

  it("refuses a bad schedule, one outside the plugin's bounds, and a stale edit", async () => {
    const { store } = await serve();
    const put = (schedule, more = {}) => store.put(SWEEP, { schedule, ...more });
    await refuses(422, 'invalid_request', put('0 4 * * *'), /"\/schedule" must be an object/);
    await refuses(422, 'invalid_schedule', put({ kind: 'daily', time: '25:00' }));
    await refuses(
      422,
      'invalid_time_zone',
      put({ kind: 'daily', time: '4:00', timeZone: 'Europe/Pari' }),
      /Paris/,
    );
    await refuses(
      422,
      'invalid_schedule',
      put({ kind: 'cron', expression: '0 12 * * ? *' }),
      /"0 12 \* \* \*".*"12 \* \* \* \*"/,
    );
    await refuses(422, 'schedule_not_allowed', put(JobSchedule.everySeconds(5)), /at least 1 minute/);
    await refuses(422, 'schedule_not_allowed', store.post(`/schedules/${fixed.jobTypeId}/pause`), /fixed/);
    await refuses(
      422,
      'invalid_option',
      store.post(`${SWEEP}/pause`, { until: '2020-01-01T00:00Z' }),
      /future/,
    );
    const { revision } = await answers(200, store.get(SWEEP));
    await store.schedules.pause(sweep);
    await refuses(409, 'schedule_changed', put(JobSchedule.daily('04:00'), { ifRevision: revision }));
    assert.deepEqual(await store.audit(), []);
  });

  it('runs one now, and not again while that run is going', async () => {
    const { store } = await serve();
    const [first, second] = await Promise.all([1, 2].map(() => answers(200, store.post(`${SWEEP}/trigger`))));
    assert.deepEqual([second.jobId, await store.jobIds()], [first.jobId, [first.jobId]]);
    assert.notEqual(first.started, second.started);
    assert.deepEqual(
      (await store.audit()).map((entry) => entry.action),
      ['schedule.trigger'],
    );
  });
});
