import assert from 'node:assert/strict';
import fc from 'fast-check';
import { DEFAULT_RETENTION } from '../../../platform/contract/retention.js';
import { TopicTree } from '../../../platform/events/topic-tree.js';
import { expireRows, expiries } from '../../../platform/maintenance/expiries.js';
import { CORE } from '../../../platform/host/platform.js';
import { ALERT_EXCHANGE, NonRetryableError } from '../../../platform/index.js';
import { shapesOf } from '../../../platform/workflows/steps/wait-shapes.js';
import { defineJob, followedUp, inState, times, usePlatforms } from '../../support/platform.js';
import { parkedIn } from '../../support/steps.js';
import { DAY, useTestPlatforms } from '../../support/test-kit.js';
import { until } from '../../support/until.js';

const waitsForParcel = () =>
  defineJob(({ step, data }) =>
    step.waitForEvent('sent', { topic: 'parcel.*.sent', match: { orderId: data.orderId } }),
  );

describe('step.waitForEvent', () => {
  const open = usePlatforms();
  const openKit = useTestPlatforms();

  it('is answered by its own store’s event with the wanted values, however large', async () => {
    const job = waitsForParcel();
    const { jobs, events, globex, sql } = await open({ plugins: [job], start: true });
    const id = await jobs.schedule(job, { orderId: '7' });
    await parkedIn(jobs, id, 'sent');
    await globex.events.publish('parcel.dhl.sent', { orderId: '7' });
    await events.publish('parcel.dhl.sent', { orderId: '77' });
    await events.publish('parcel.dhl.lost', { orderId: '7' });
    await events.publish('parcel.dhl.sent', { note: '7' });
    await followedUp(sql);
    assert.equal((await jobs.get(id)).state, 'awaiting');
    const data = { orderId: '7', label: '"\0'.repeat(10) + 'x'.repeat(5000), text: 'y'.repeat(5000) };
    await events.publish('parcel.ups.sent', data, { headers: { via: 'api' } });
    const [{ id: eventId }] = await events.list();
    assert.deepEqual((await inState(jobs, id, 'succeeded')).result, {
      id: eventId,
      routingKey: 'parcel.ups.sent',
      headers: { via: 'api' },
      data,
    });
    assert.deepEqual(await sql('TABLE storejobs.event_waits'), []);
  });

  it('counts what was published after the job was scheduled, far back, and gives each event to one wait', async () => {
    const job = defineJob(async ({ step }) => {
      const next = (name) =>
        step.waitForEvent(name, { topic: 'tick' }, { timeoutMs: 0 }).then((event) => event?.data.n);
      return [await next('a'), ...(await Promise.all([next('b'), next('c')])), await next('d')];
    });
    const kit = await openKit({ plugins: [job] });
    const { jobs, events } = kit.store;
    await events.publish('tick', { n: 'before' });
    await jobs.schedule(job);
    await events.publish('tick', { n: '1' });
    await jobs.schedule(job);
    for (const n of ['2', '3']) await events.publish('tick', { n });
    await Promise.all(times(2500, () => events.publish('noise')));
    const results = (await kit.drain()).map(({ result }) => result);
    assert.deepEqual(results, [
      ['1', '2', '3', null],
      ['2', '3', null, null],
    ]);
  });

  it('is not answered by the event that made the job', async () => {
    const subscriptions = [{ topic: 'order.changed' }];
    const job = defineJob(
      async ({ step }) =>
        (await step.waitForEvent('next', subscriptions, { timeoutMs: 0 }))?.data.n ?? 'none',
      { subscriptions },
    );
    const kit = await openKit({ plugins: [job] });
    await Promise.all(['1', '2'].map((n) => kit.store.events.publish('order.changed', { n })));
    assert.deepEqual(
      (await kit.drain()).map(({ result }) => result),
      ['2', 'none'],
    );
  });

  for (const isolationLevel of ['read committed', 'repeatable read']) {
    it(`gets an event whose ${isolationLevel} transaction was open while the job parked, and none that rolled back`, async () => {
      const job = waitsForParcel();
      const { jobs, events, platform } = await open({ plugins: [job] });
      const id = await jobs.schedule(job, { orderId: '7' });
      const [dropped, kept] = await Promise.all(
        times(2, () => platform.knex.transaction({ isolationLevel })),
      );
      await events.publish('parcel.dropped.sent', { orderId: '7' }, { transaction: dropped });
      await events.publish('parcel.kept.sent', { orderId: '7' }, { transaction: kept });
      await platform.start();
      await parkedIn(jobs, id, 'sent');
      await dropped.rollback();
      await kept.commit();
      assert.equal((await inState(jobs, id, 'succeeded')).result.routingKey, 'parcel.kept.sent');
    });
  }

  it('misses none of the events that another process publishes as the jobs park', async () => {
    const job = waitsForParcel();
    const { database } = await open({ plugins: [job], start: true });
    const client = await open({ database, plugins: [job] });
    await Promise.all(
      times(20, async (lane) => {
        const { jobs, events } = lane % 2 ? client.acme : client.globex;
        for (let n = 0; n < 10; n += 1) {
          const orderId = `${lane}-${n}`;
          const id = await jobs.schedule(job, { orderId });
          for (let pause = 0; pause < n; pause += 1) await jobs.get(id);
          await events.publish('parcel.dhl.sent', { orderId });
          assert.equal((await inState(jobs, id, 'succeeded')).result.data.orderId, orderId);
        }
      }),
    );
  });

  it('wakes all of many jobs with one event, and takes any of several on every kind of exchange', async () => {
    const wanted = [
      { exchange: 'd', direct: 'a.*' },
      { exchange: 'f', fanout: true, match: { n: '1' } },
      { exchange: 'h', allHeaders: { a: '1', b: '2' } },
      { exchange: 'h', anyHeaders: { c: '3', d: '4' } },
    ];
    const job = defineJob(({ step }) =>
      Promise.all(times(4, (n) => step.waitForEvent(`w${n}`, wanted).then((event) => event.routingKey))),
    );
    const crowd = defineJob(({ step }) => step.waitForEvent('go', { topic: '#' }).then(() => {}));
    const kit = await openKit({ plugins: [job, crowd] });
    const { jobs, events } = kit.store;
    const id = await jobs.schedule(job);
    await jobs.scheduleMany(crowd, times(400));
    await kit.drain();
    await events.publish('a.b', {}, { exchange: 'd' });
    await events.publish('a.*', {}, { exchange: 'd' });
    for (const n of ['2', '1']) await events.publish(`fan${n}`, { n }, { exchange: 'f' });
    await events.publish('half', {}, { exchange: 'h', headers: { a: '1', d: '5' } });
    await events.publish('all', {}, { exchange: 'h', headers: { a: '1', b: '2' } });
    await events.publish('any', {}, { exchange: 'h', headers: { d: '4' } });
    await events.publish('');
    assert.deepEqual([...new Set((await kit.drain()).map(({ state }) => state))], ['succeeded']);
    assert.deepEqual((await jobs.get(id)).result, ['a.*', 'fan1', 'all', 'any']);
    assert.equal((await kit.findJobs({ state: 'awaiting' })).length, 0);
  });

  it('gives an event to the latest wait, not to one that has lost a race', async () => {
    const job = defineJob(async ({ step }) => {
      for (let round = 1; ; round += 1) {
        if (
          await Promise.race([
            step.waitForEvent(`paid ${round}`, { topic: 'paid' }),
            step.sleep(`nap ${round}`, DAY),
          ])
        )
          return round;
      }
    });
    const kit = await openKit({ plugins: [job] });
    await kit.store.jobs.schedule(job);
    await kit.advance(2.5 * DAY);
    await kit.store.events.publish('paid');
    assert.equal((await kit.drain())[0].result, 3);
  });

  it('has retention keep the events that a sleeping job may wait for, and remove everything after it', async () => {
    const job = defineJob(async ({ step }) => {
      await step.sleep('nap', 100 * DAY);
      return (await step.waitForEvent('sent', { topic: 'sent' }, { timeoutMs: 0 }))?.data.n;
    });
    const kit = await openKit({ plugins: [job] });
    const { database } = kit.platform[CORE];
    const expire = async () => {
      for (const expiry of expiries(DEFAULT_RETENTION)) for await (const _ of expireRows(database, expiry));
    };
    const { jobs, events } = kit.store;
    await events.publish('sent', { n: 'before' });
    await jobs.schedule(job);
    await events.publish('sent', { n: 'after' });
    await kit.advance(99 * DAY);
    await expire();
    assert.deepEqual(
      (await events.list()).map(({ data }) => data.n),
      ['after'],
    );
    assert.equal((await kit.advance(DAY))[0].result, 'after');
    await kit.advance(401 * DAY);
    await expire();
    for (const table of ['events', 'event_marks', 'wait_shapes', 'job_steps']) {
      assert.deepEqual(await database.query(`TABLE storejobs.${table}`), [], table);
    }
  });

  it('matches topics in the database as subscriptions do', async () => {
    const { sql } = await open();
    const words = (...more) =>
      fc
        .array(fc.constantFrom('a', 'b', '', 'é(', '\\', ...more), { maxLength: 5 })
        .map((all) => all.join('.'));
    const cases = fc
      .sample(fc.tuple(words('*', '#', '#'), words('*')), { numRuns: 4000, seed: 17 })
      .map(([topic, key]) => {
        const tree = new TopicTree();
        tree.add(topic, true);
        const [{ shape, values }] = shapesOf({ topic });
        return { topic, key, pattern: shape.pattern, wanted: values, expected: tree.match(key).length > 0 };
      });
    const wrong = await sql(
      `SELECT topic, key FROM json_to_recordset(?) AS c(topic text, key text, pattern text, wanted text[], expected boolean)
       WHERE expected <> EXISTS (
         SELECT FROM storejobs.key_in_shape(
           jsonb_populate_record(NULL::storejobs.events, jsonb_build_object('meta', jsonb_build_object('routingKey', key))),
           (0, 'digest', 'default', pattern, '{}', '{}', '{}', now(), 0, 0)::storejobs.wait_shapes
         ) found WHERE found = storejobs.event_key('digest', wanted)
       )`,
      [JSON.stringify(cases)],
    );
    assert.deepEqual(wrong, []);
    assert.ok(cases.filter(({ expected }) => expected).length > 200);
  });

  it('masks the secrets of its event, and of a job that it invokes, in errors, logs and alerts', async () => {
    const alerts = [];
    const child = defineJob(undefined, { secretFields: ['pin'] });
    const watcher = defineJob(({ data }) => alerts.push(data), {
      subscriptions: [{ exchange: ALERT_EXCHANGE, topic: '#' }],
    });
    const execute = async ({ step, eventLog }) => {
      const { data } = await step.waitForEvent('key', { topic: 'key' });
      await step.invoke('child', child, { pin: 'hush-of-the-child' });
      await eventLog.write(`Got ${data.token}`);
      await step.run('use', () => {
        throw new NonRetryableError(`${data.token}, hush-of-the-child`);
      });
    };
    const job = defineJob(execute, { secretFields: ['token'] });
    const { jobs, events, eventLog, logger } = await open({ plugins: [job, child, watcher], start: true });
    const id = await jobs.schedule(job);
    await events.publish('key', { token: 'hush-of-an-event' });
    const { error, errors } = await inState(jobs, id, 'failed');
    await until(() => alerts.length > 0);
    assert.equal(error, '••••, ••••');
    assert.doesNotMatch(JSON.stringify([errors, alerts, logger, await eventLog.list()]), /hush-/);
  });

  it('gives each of many waits for the same event one of its own, in order', async () => {
    const job = defineJob(({ step }) =>
      Promise.all(times(6, (n) => step.waitForEvent(`${n}`, { topic: 'part' }).then(({ data }) => data.n))),
    );
    const { jobs, events } = await open({ plugins: [job], start: true });
    const ids = await jobs.scheduleMany(job, [{}, {}]);
    for (const n of 'abcdefg') await events.publish('part', { n });
    for (const id of ids) assert.deepEqual((await inState(jobs, id, 'succeeded')).result, 'abcdef'.split(''));
  });
});
