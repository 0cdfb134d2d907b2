import assert from 'node:assert/strict';
import { JobContext } from '../../platform/index.js';
import { defineJob, rejectsWith, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const TOPICS = ['old', 'both', 'new'];

describe('subscriptions in a deploy', () => {
  const open = usePlatforms();

  /** A publisher that loads no plugin and listens for nothing, and ways to bring versions of one job. */
  async function deployment() {
    const { database, events, sql, platform } = await open();
    const job = defineJob();
    const load = async (topics, start?, more = {}) => {
      const plugins = [{ ...job, subscriptions: topics.map((topic) => ({ topic })) }];
      return (await open({ database, plugins, start, ...more })).platform;
    };
    /** The topics that make a job. */
    async function routed() {
      const made = await Promise.all(TOPICS.map((topic) => events.publish(topic)));
      assert.ok(made.every((ids) => ids.length <= 1));
      return TOPICS.filter((_, index) => made[index].length > 0).join(' ');
    }
    assert.equal(await routed(), '');
    return {
      job,
      platform,
      load,
      serve: (topics, more?) => load(topics, true, more),
      routed,
      pass: (time) =>
        sql(
          `UPDATE storejobs.subscriptions SET deployed_at = deployed_at - :time::interval,
             held_since = held_since - :time::interval, held_until = held_until - :time::interval`,
          { time },
        ),
      /** Moves on the time for which the live servers have run, and since the others stopped. */
      runFor: (time) =>
        sql(
          `UPDATE storejobs.subscriptions SET held_since = held_since - :time::interval,
             held_until = CASE WHEN held_until < now() THEN held_until - :time::interval ELSE held_until END`,
          { time },
        ),
    };
  }
  const [V1, V2] = [
    ['old', 'both'],
    ['both', 'new'],
  ];
  const QUICK = { heartbeatTimeoutMs: 600 };

  it('are those of both versions while they overlap, and then only the new', async () => {
    const { serve, routed, pass } = await deployment();
    const old = await serve(V1);
    assert.equal(await routed(), 'old both');
    await serve(V2, QUICK);
    assert.equal(await routed(), 'old both new');
    await old.stop();
    assert.equal(await routed(), 'old both new');
    await pass('20 s');
    await until(async () => (await routed()) === 'both new');
  });

  it('stay in force for as long as a server has them', async () => {
    const { serve, routed, platform } = await deployment();
    await serve(V1, { heartbeatTimeoutMs: 1500 });
    const lease = async () => (await platform.knex('storejobs.subscriptions').min('held_until'))[0].min;
    const first = await lease();
    await until(async () => (await lease()) - first > 1500);
    await serve(V2);
    await until(async () => (await routed()) === 'old both new');
  });

  it('end when the last one is dropped', async () => {
    const { serve, routed, pass } = await deployment();
    await (await serve(V1)).stop();
    await pass('20 s');
    await serve([]);
    assert.equal(await routed(), '');
  });

  it('lose nothing to an old server that restarts while the new one is down', async () => {
    const { serve, routed, pass } = await deployment();
    await (await serve(V1)).stop();
    await pass('20 s');
    await (await serve(V2)).stop();
    assert.equal(await routed(), 'both new');
    await pass('5 min');
    const straggler = await serve(V1);
    assert.equal(await routed(), 'old both new');
    await straggler.stop();
    await pass('20 s');
    await serve(V2);
    assert.equal(await routed(), 'both new');
  });

  it('outlast any time with every node down, whichever version comes up first', async () => {
    const { serve, routed, pass } = await deployment();
    for (const node of [await serve(V1), await serve(V2)]) await node.stop();
    await pass('30 days');
    assert.equal(await routed(), 'old both new');
    await serve(V1);
    assert.equal(await routed(), 'old both new');
  });

  it('follow a rollback once it has held for a quarter of an hour', async () => {
    const { serve, routed, pass, runFor } = await deployment();
    await (await serve(V1)).stop();
    await (await serve(V2)).stop();
    await pass('20 s');
    await serve(V1);
    await runFor('14 min');
    await serve(V1);
    assert.equal(await routed(), 'old both new');
    await runFor('2 min');
    await until(async () => (await routed()) === 'old both');
  });

  it('take a later return to earlier subscriptions for a new deploy', async () => {
    const { serve, routed, pass } = await deployment();
    for (const topics of [['both'], V2]) {
      await (await serve(topics)).stop();
      await pass('1 day');
    }
    await serve(['both']);
    assert.equal(await routed(), 'both');
  });

  it('can be added by a client or a web node, but neither removed nor brought back', async () => {
    const { load, serve, routed, pass } = await deployment();
    const old = await serve(V1);
    await load(V2);
    assert.equal(await routed(), 'old both new');
    await old.stop();
    await pass('20 s');
    await load(V2, { contexts: [JobContext.InProcess] });
    assert.equal(await routed(), 'old both new');
    await serve(V2);
    await load(V1);
    await load(V1, { contexts: [JobContext.InProcess] });
    assert.equal(await routed(), 'both new');
  });

  it('come back when a server that was taken for gone is heard from again', async () => {
    const { serve, routed, platform } = await deployment();
    await serve(V1, QUICK);
    await platform.knex('storejobs.subscriptions').update({ active: false });
    await serve(V2);
    await until(async () => (await routed()) === 'old both new');
  });

  it('of a plugin that has been removed are ended by hand', async () => {
    const { serve, routed, platform, job } = await deployment();
    const node = await serve(V1);
    await rejectsWith('job_type_served', platform.exchanges.unbind(job));
    await node.stop();
    await platform.exchanges.unbind(job.jobTypeId);
    assert.equal(await routed(), '');
  });

  it('are honoured in a transaction that was already open', async () => {
    const { serve, platform } = await deployment();
    await platform.knex.transaction(async (transaction) => {
      const publish = () => platform.forTenant('acme').events.publish('new', {}, { transaction });
      assert.deepEqual(await publish(), []);
      await serve(V2);
      assert.equal((await publish()).length, 1);
    });
  });
});
