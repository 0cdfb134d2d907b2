import assert from 'node:assert/strict';
import fc from 'fast-check';
import { JobSchedule, NonRetryableError } from '../../platform/index.js';
import { decodeData, encodeData } from '../../platform/queue/large-data.js';
import { installClock, setClock } from '../../platform/testing/controls.js';
import { withDatabase } from '../../platform/testing/open-test-platform.js';
import { newDatabase } from '../support/cluster.js';
import { defineJob, inState, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const DAY = 86_400_000;
const large = (name, length = 3000) => ({ name, order: `"${name}"\n`.padEnd(length, 'é\\x') });

const awkward = fc.constantFrom('"', '\\', '\n', '\x1e', '\x1f', '\0', '\ud800', '😀', 'é', '7', '{');
const value = fc
  .tuple(fc.string({ unit: awkward, maxLength: 3 }), fc.constantFrom(0, 199, 200, 999, 1001, 5000))
  .map(([odd, length]) => odd.padEnd(length, 'a'));
const dictionary = fc
  .array(fc.tuple(fc.oneof(fc.string({ unit: awkward }), fc.constantFrom('__proto__', '1')), value), {
    maxLength: 4,
  })
  .map((entries) => Object.fromEntries(entries));

describe('large data', () => {
  const open = usePlatforms();
  const stored = async (sql) => (await sql('SELECT count(*)::int FROM storejobs.job_data'))[0].count;

  it('is decoded to what was encoded, field for field', () => {
    const roundTrip = (data) =>
      assert.deepEqual(Object.entries(decodeData(encodeData(data))), Object.entries(data));
    fc.assert(fc.property(dictionary, roundTrip), { seed: 1, numRuns: 500 });
  });

  it('reaches its job and its reader whole, whatever it holds, beside small data and an unknown store', async () => {
    const seen = new Map();
    const job = defineJob(({ jobId, data }) => void seen.set(jobId, data));
    const { jobs, platform } = await open({ plugins: [job], start: true });
    const items = fc.sample(dictionary, { seed: 2, numRuns: 60 });
    const refused = assert.rejects(platform.forTenant('nobody').jobs.schedule(job, large('lost')));
    const ids = await Promise.all(
      items.map((data, n) => jobs.schedule(job, data, n % 2 ? {} : { orderKey: `${n}` })),
    );
    await refused;
    for (const [n, id] of ids.entries()) {
      assert.deepEqual((await inState(jobs, id, 'succeeded')).data, items[n]);
      assert.deepEqual(seen.get(id), items[n]);
    }
  });

  it('goes with every kind of job, through a retry, and with a large result of its parent', async () => {
    const job = defineJob(
      ({ data, attempt, parent }) => {
        if (attempt === 1) throw new Error('Once more');
        return { order: data.order, before: parent?.result.order };
      },
      { retry: { delayMs: 0 }, subscriptions: [{ topic: 'order.paid' }] },
    );
    const { jobs, events, schedules, platform } = await open({ plugins: [job], start: true });
    const ids = { plain: await jobs.schedule(job, large('plain')) };
    ids.child = await jobs.schedule(job, large('child'), { after: ids.plain });
    ids.keyed = await jobs.schedule(job, large('keyed'), { key: 'one' });
    [ids.event] = await events.publish('order.paid', large('event'));
    await jobs.batch(async (batch) => (ids.member = await batch.schedule(job, large('member'))));
    ids.inside = await platform.knex.transaction((transaction) =>
      jobs.schedule(job, large('inside'), { transaction }),
    );
    for (const [name, id] of Object.entries(ids)) {
      const { result } = await inState(jobs, id, 'succeeded');
      assert.deepEqual(
        [result.order, result.before],
        [large(name).order, name === 'child' ? large('plain').order : undefined],
      );
    }
    await schedules.addOrUpdate('nightly', job, JobSchedule.daily('03:00'), large('nightly', 9000));
    const { result } = await inState(jobs, await schedules.trigger('nightly'), 'succeeded');
    assert.equal(result.order, large('nightly', 9000).order);
  });

  it('is replaced under a key, kept from a call that changes nothing, and deleted with its job', async () => {
    const job = defineJob();
    const { jobs, sql } = await open({ plugins: [job] });
    const id = await jobs.schedule(job, large('first'), { key: 'one' });
    for (const [data, onDuplicate, expected, rows] of [
      [large('second'), 'keep', large('first'), 1],
      [large('third'), 'replace', large('third'), 1],
      [{ name: 'small' }, 'replace', { name: 'small' }, 0],
      [large('fourth'), 'replace', large('fourth'), 1],
    ]) {
      await jobs.schedule(job, data, { key: 'one', onDuplicate });
      assert.deepEqual([(await jobs.get(id)).data, await stored(sql)], [expected, rows]);
    }
    await jobs.delete(id);
    assert.equal(await stored(sql), 0);
  });

  it('is stored once for an event and all its jobs, and outlives any one of them', async () => {
    const plugins = times(3, () => defineJob(undefined, { subscriptions: [{ topic: 'order.paid' }] }));
    const { jobs, events, sql } = await open({ plugins });
    const ids = await events.publish('order.paid', large('event'), { idempotencyKey: 'once' });
    assert.deepEqual(await events.publish('order.paid', large('event'), { idempotencyKey: 'once' }), ids);
    await jobs.delete(ids[0]);
    assert.deepEqual(
      [await stored(sql), (await jobs.get(ids[1])).data, (await events.list())[0].data],
      [1, large('event'), large('event')],
    );
  });

  it('runs each job once when a claim takes more of it than fits', async () => {
    const runs = [];
    const job = defineJob(
      ({ data, attempt }) => void runs.push(`${data.name} ${data.order.length} ${attempt}`),
    );
    const { jobs, platform } = await open({ plugins: [job] });
    await jobs.scheduleMany(
      job,
      times(300, (n) => ({ name: `small ${n}`, order: '' })),
    );
    await jobs.scheduleMany(
      job,
      times(80, (n) => ({ name: `${n}`, order: 'x'.repeat(250_000) })),
    );
    await platform.start({ concurrency: 200 });
    await until(() => runs.length >= 380);
    await platform.stop();
    assert.deepEqual(
      runs.filter((run) => !run.startsWith('small')).sort(),
      times(80, (n) => `${n} 250000 1`).sort(),
    );
  });

  it("goes with its day's partition, but for what jobs and events still have, until those go too", async () => {
    const database = await newDatabase();
    let now = Date.UTC(2031, 0, 1, 12);
    await withDatabase(database, async (empty) => {
      await installClock(empty);
      await empty.query('UPDATE storejobs_test.controls SET at = $1', [new Date(now).toISOString()]);
    });
    const job = defineJob(
      ({ data }) => {
        if (data.name === 'failed') throw new NonRetryableError('No');
      },
      { subscriptions: [{ topic: 'order.paid' }] },
    );
    const { jobs, events, platform, sql } = await open({ database, plugins: [job] });
    await platform.tenants.add({ id: 'acme' });
    const retention = { succeededDays: 2, cancelledDays: 1, eventsDays: 5, failedDays: 10 };

    /** Lets a node make a whole pass of retention this many days later, and run what is due. */
    async function after(days, done = async () => {}) {
      await withDatabase(database, (own) => setClock(own, (now += days * DAY)));
      await sql('UPDATE storejobs.retention_lease SET until = now()');
      const node = await open({ database, plugins: [job], retention, start: true });
      await until(
        async () => (await sql("SELECT FROM storejobs.retention_lease WHERE until > now() + '5 h'")).length,
      );
      await done();
      await node.platform.stop();
    }
    const names = async () =>
      (await sql('SELECT data FROM storejobs.job_data')).map(({ data }) => decodeData(data).name).sort();
    const hasPartition = async () =>
      (await sql("SELECT to_regclass('storejobs.job_data_20310101') AS it"))[0].it !== null;

    const later = await jobs.schedule(job, large('later'), { delayMs: 6 * DAY });
    await jobs.cancel(await jobs.schedule(job, large('cancelled')));
    const failed = await jobs.schedule(job, large('failed'));
    const done = [
      await jobs.schedule(job, large('succeeded')),
      ...(await events.publish('order.paid', large('event'))),
    ];
    await after(0, () =>
      Promise.all([inState(jobs, failed, 'failed'), ...done.map((id) => inState(jobs, id, 'succeeded'))]),
    );

    await after(1.2);
    assert.deepEqual(
      [await hasPartition(), await names()],
      [true, ['event', 'failed', 'later', 'succeeded']],
    );
    await after(2);
    assert.deepEqual([await hasPartition(), await names()], [false, ['event', 'failed', 'later']]);
    assert.deepEqual(
      [(await jobs.get(failed)).data, (await events.list())[0].data],
      [large('failed'), large('event')],
    );
    await after(3, async () =>
      assert.deepEqual((await inState(jobs, later, 'succeeded')).data, large('later')),
    );
    assert.deepEqual(await names(), ['failed', 'later']);
    await after(5);
    assert.deepEqual(await names(), []);
  });
});
