import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { JobSchedule } from '../../platform/index.js';
import { runJob } from '../../platform/testing/index.js';
import { useFolder } from '../execution/isolation/guest-project.js';
import {
  defineJob,
  defineRecurring,
  inState,
  rejectsWith,
  times,
  usePlatforms,
} from '../support/platform.js';
import { until } from '../support/until.js';

const requiring = (field) => ({ type: 'object', required: [field] });

/** Version 2 has renamed `order` to `orderId`. Each job gives the version that ran it, and its data. */
function versions(more = {}) {
  const shared = { jobTypeId: randomUUID(), subscriptions: [{ topic: 'order.paid' }], ...more };
  const v1 = defineJob(({ data }) => [1, data], { ...shared, dataSchema: requiring('order') });
  const v2 = defineJob(({ data }) => [2, data], {
    ...shared,
    dataSchema: requiring('orderId'),
    dataVersion: 2,
    upgradeData: async ({ order }, from) => ({ orderId: order, from: `${from}` }),
  });
  return { v1, v2 };
}

const resultOf = async (jobs, id) => (await inState(jobs, id, 'succeeded')).result;
const UPGRADED = [2, { orderId: '7', from: '1' }];
const CURRENT = [2, { orderId: '7' }];

describe('data versions', () => {
  const open = usePlatforms();
  const project = useFolder({});

  /** Makes a job in each way that there is, with this data. */
  async function everyKind({ jobs, events, schedules }, job, data, name) {
    let member;
    await jobs.batch(async (batch) => (member = await batch.schedule(job, data)));
    await schedules.addOrUpdate(name, job, JobSchedule.daily('03:00'), data);
    return [
      await jobs.schedule(job, data),
      ...(await jobs.scheduleMany(job, [data], { orderKey: name })),
      await jobs.schedule(job, data, { key: name }),
      member,
      ...(await events.publish('order.paid', data)),
      await schedules.trigger(name),
    ];
  }

  it('upgrade old data however its job was made, and no other', async () => {
    const { v1, v2 } = versions();
    const old = await open({ plugins: [v1] });
    const current = await open({ plugins: [v2], database: old.database });
    const { jobs, schedules } = current;
    const oldIds = await everyKind(old, v1, { order: '7' }, 'old');
    const newIds = await everyKind(current, v2, { orderId: '7' }, 'new');

    // A process without the plugin goes by the class that it is given, or else by the registered version.
    const client = await open({ database: old.database });
    oldIds.push(await client.jobs.schedule(v1, { order: '7' }));
    newIds.push(await client.jobs.schedule(v1.jobTypeId, { orderId: '7' }));
    newIds.push(...(await client.events.publish('order.paid', { orderId: '7' })));

    // A key's job takes the version of the data that replaces its own.
    const replacing = (key) => ({ key, onDuplicate: 'replace' });
    await old.jobs.schedule(v1, { order: '0' }, replacing('up'));
    newIds.push(await jobs.schedule(v2, { orderId: '7' }, replacing('up')));
    await jobs.schedule(v2, { orderId: '0' }, replacing('down'));
    oldIds.push(await old.jobs.schedule(v1, { order: '7' }, replacing('down')));

    await current.platform.start();
    for (const id of oldIds) assert.deepEqual(await resultOf(jobs, id), UPGRADED);
    for (const id of newIds) assert.deepEqual(await resultOf(jobs, id), CURRENT);
    const { data, dataVersion } = await jobs.get(oldIds[0]);
    assert.deepEqual([data, dataVersion, (await jobs.get(newIds[0])).dataVersion], [{ order: '7' }, 1, 2]);

    await current.sql('UPDATE storejobs.schedules SET due_at = now(), planned = true, last_job = NULL');
    current.platform[Symbol.for('storejobs.core')].hints.announce([['schedules']]);
    for (const [name, version, expected] of [
      ['old', 1, UPGRADED],
      ['new', 2, CURRENT],
    ]) {
      const schedule = await until(() => schedules.get(name).then((each) => each.lastJobId && each));
      assert.deepEqual([schedule.dataVersion, await resultOf(jobs, schedule.lastJobId)], [version, expected]);
    }
  });

  for (const [what, more] of [
    ['', {}],
    [' under a limit', { limits: { concurrency: 2 } }],
  ]) {
    it(`keep old code from newer jobs${what}, but not from the old ones behind them`, async () => {
      const { v1, v2 } = versions(more);
      const current = await open({ plugins: [v2] });
      const { jobs, database } = current;
      const newer = await jobs.scheduleMany(
        v2,
        times(100, () => ({ orderId: '7' })),
      );
      const old = await open({ plugins: [v1], database, start: true });
      assert.deepEqual(await resultOf(jobs, await old.jobs.schedule(v1, { order: '7' })), [
        1,
        { order: '7' },
      ]);
      // With nothing else to do, a node would claim a job as it stores it.
      newer.push(await old.jobs.schedule(v2, { orderId: '7' }));

      for (const id of [newer[0], newer.at(-1)]) {
        assert.deepEqual(await jobs.whyWaiting(id), {
          reason: 'version',
          dataVersion: 2,
          message: 'Its data is of version 2, and every live job server has an older version of its plugin.',
        });
      }
      await current.platform.start();
      for (const id of [newer[0], newer.at(-1)]) assert.deepEqual(await resultOf(jobs, id), CURRENT);
    });
  }

  it("leave the empty data of a plugin's own schedule alone", async () => {
    const job = defineRecurring(JobSchedule.daily('03:00'), ({ data }) => data, {
      dataVersion: 3,
      upgradeData: () => assert.fail('There is nothing to upgrade.'),
    });
    const { jobs, schedules } = await open({ plugins: [job], start: true });
    assert.deepEqual(await resultOf(jobs, await schedules.trigger(job)), {});
  });

  it('fail a job whose upgrade does not fit at once, and retry one whose upgrade throws', async () => {
    const run = (upgradeData) =>
      runJob({ ...versions().v2, upgradeData }, { order: '7' }, { dataVersion: 1 });
    for (const [upgradeData, message] of [
      [
        (data) => data,
        /version 1. What upgradeData made of it is not valid for version 2.*"orderId" is required/,
      ],
      [() => ({ orderId: 7 }), /'orderId' must be a string/],
      [() => {}, /must be a plain object of strings/],
      [undefined, /has no upgradeData, and the data is not valid/],
    ]) {
      const { state, error } = await run(upgradeData);
      assert.deepEqual([state, error.code], ['failed', 'invalid_data']);
      assert.match(error.message, message);
    }
    assert.equal((await run(() => Promise.reject(new Error('Not now')))).state, 'scheduled');
  });

  it('mask a secret in both its shapes', async () => {
    const job = defineJob(({ data, log }) => log(`${data.key} was old-secret`), {
      secretFields: ['key'],
      dataVersion: 2,
      upgradeData: () => ({ key: 'brand-new' }),
    });
    assert.deepEqual((await runJob(job, { key: 'old-secret' }, { dataVersion: 1 })).logs, ['•••• was ••••']);
  });

  it("upgrade an isolated job's data in its own process", async () => {
    project.write({
      'guest.mjs': `export default { jobTypeId: '${randomUUID()}', name: 'Guest', dataVersion: 2,
        upgradeData: (data, from) => ({ ...data, from: String(from), pid: String(process.pid) }),
        execute: ({ data }) => data };`,
    });
    const source = { source: `${project.folder}/guest.mjs`, isolated: true };
    const { pid, ...data } = (await runJob(source, { order: '7' }, { dataVersion: 1 })).result;
    assert.deepEqual(data, { order: '7', from: '1' });
    assert.notEqual(Number(pid), process.pid);
  });

  it('are refused unless they are whole numbers', async () => {
    const plugin = defineJob(undefined, { dataVersion: 1.5, upgradeData: true });
    await rejectsWith('invalid_plugin', runJob(plugin), /dataVersion is 1.5.*\n.*upgradeData is true/);
    await rejectsWith('invalid_option', runJob(versions().v2, {}, { dataVersion: 3 }), /from 1 to 2/);
  });
});
