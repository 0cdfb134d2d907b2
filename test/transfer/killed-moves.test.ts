// MOVE_SEEDS=20 tries more seeds, and MOVE_SEED=7 repeats one.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { JobSchedule } from '../../platform/index.js';
import { QUICK_SETTINGS } from '../../platform/testing/throw-away-cluster.js';
import { seeded } from '../faults/soak/random.js';
import { startThrowAwayCluster } from '../support/cluster.js';
import { defineJob, defineRecurring, times } from '../support/platform.js';
import { startProxy } from '../support/proxy.js';
import { until } from '../support/until.js';
import { openSide, stopAll } from './support.js';

const { MOVE_SEED, MOVE_SEEDS = '1' } = process.env;
const SEEDS = MOVE_SEED ? [Number(MOVE_SEED)] : times(Number(MOVE_SEEDS), (n) => n + 1);

/** Statements at which a move is killed, with the database that gets each. Every seed has one from each group. */
const MOMENTS = [
  ['from begin_move', 'to INSERT INTO storejobs.history', 'from open_writers', 'from hold_jobs'],
  ['from pause_store', 'to adopt_catalogue', 'to finish_arrival'],
  ['to COMMIT'],
  ['from finish_move', 'from purge_tenant'],
];

describe('moving a busy store between two clusters, with kills', () => {
  let cluster;
  let sides;
  /** Every start of a job or a step, by store and name, with the side that it ran on. */
  const runs = new Map();
  const lines = new Map();
  const ticks = [];

  function pluginsOf(side, ids) {
    const note = ({ tenantId, data }, part = '') => {
      const name = `${tenantId} ${data.name}${part}`;
      runs.set(name, [...(runs.get(name) ?? []), side]);
    };
    const plain = defineJob(
      async (job) => {
        note(job);
        if (job.data.place) lines.get(job.tenantId).push(Number(job.data.place));
        job.log('Working');
        await sleep(5);
      },
      { jobTypeId: ids[0], subscriptions: [{ topic: 'order.paid' }] },
    );
    const stepped = defineJob(
      async (job) => {
        await job.step.run('first', () => note(job, ' first'));
        await job.step.sleep('rest', 30);
        await job.step.run('second', () => note(job));
      },
      { jobTypeId: ids[1] },
    );
    const tick = ({ tenantId, scheduledAt }) => void ticks.push(`${tenantId} ${scheduledAt.getTime()}`);
    return [plain, stepped, defineRecurring(JobSchedule.cron('* * * * * *'), tick, { jobTypeId: ids[2] })];
  }
  const typeIds = times(3, () => defineJob().jobTypeId);
  const [plain, stepped] = typeIds;

  before(async () => {
    cluster = await startThrowAwayCluster(QUICK_SETTINGS);
    sides = [
      await openSide({ plugins: pluginsOf(0, typeIds), pollIntervalMs: 200 }),
      await openSide({
        plugins: pluginsOf(1, typeIds).toReversed(),
        pollIntervalMs: 200,
        database: cluster.url,
      }),
    ];
    for (const { platform, tenants } of sides) {
      await tenants.add({ id: 'neighbour' });
      await platform.start();
    }
  });
  after(async () => {
    await stopAll(...sides);
    await cluster.remove();
  });

  /** A host that keeps calling, and goes to the other database when it is refused. It notes what was acknowledged. */
  function keepBusy(id, random) {
    const acknowledged = new Map();
    let home = 0;
    const visited = new Set([home]);
    let isOver = false;
    let places = 0;
    const calls = [
      ({ jobs }, data) => jobs.schedule(plain, data),
      ({ jobs }, data) => jobs.schedule(plain, { ...data, pad: 'x'.repeat(3000) }, { delayMs: 40 }),
      ({ jobs }, data) => jobs.schedule(plain, { ...data, place: `${(places += 1)}` }, { orderKey: 'line' }),
      ({ jobs }, data) => jobs.schedule(plain, data, { after: [...acknowledged.values()].at(-1) }),
      ({ jobs }, data) => jobs.schedule(stepped, data, { key: data.name }),
      async ({ events }, data) => (await events.publish('order.paid', data))[0],
      ({ jobs }, data) =>
        sides[home].platform.knex.transaction(async (transaction) => {
          const job = await jobs.schedule(plain, data, { transaction });
          await sleep(20);
          return job;
        }),
    ];
    const running = (async () => {
      for (let n = 0; !isOver; n += 1) {
        try {
          acknowledged.set(`${id} ${n}`, await random.pick(calls)(sides[home].store(id), { name: `${n}` }));
          visited.add(home);
        } catch (error) {
          const isTooEarly = error.code === 'unknown_tenant' && !visited.has(home);
          if (!isTooEarly && !/^tenant_mov(ing|ed)$/.test(error.code)) throw error;
          home = 1 - home;
        }
        if (n % 10 === 0) await sides[home].store('neighbour').jobs.schedule(plain, { name: `${id} ${n}` });
        await sleep(8);
      }
    })();
    return { acknowledged, stop: () => ((isOver = true), running) };
  }

  /** To the databases this is a kill: all the mover's connections end at once, and it makes no new one. */
  async function moveAndKill(id, from, to, moment, lose) {
    const proxies = { from: await startProxy(from.url), to: await startProxy(to.url) };
    const mover = await openSide({ database: proxies.from.url });
    const [, where, text] = /(\w+) (.*)/.exec(moment);
    void proxies[where].cutAt(text, lose).then(() => Object.values(proxies).map((proxy) => proxy.goDown()));
    const { code } = await mover.tenants.move(id, { to: proxies.to.url }).catch((error) => error);
    await stopAll(mover);
    await Promise.all(Object.values(proxies).map((proxy) => proxy.close()));
    if (code === 'tenant_moved') assert.ok(await to.tenants.get(id), 'The store is said to have moved');
    else assert.equal(code, 'database_unavailable');
  }

  for (const seed of SEEDS) {
    it(`loses no acknowledged job, and runs none twice (seed ${seed})`, async () => {
      const [random, id] = [seeded(seed), `shop-${seed}`];
      let [from, to] = sides;
      await from.tenants.add({ id });
      lines.set(id, []);
      const { acknowledged, stop } = keepBusy(id, seeded(`host ${seed}`));
      try {
        for (const moments of MOMENTS) {
          const goal = acknowledged.size + 15;
          await until(() => acknowledged.size >= goal && lines.get(id).length > 0);
          await moveAndKill(id, from, to, random.pick(moments), random.pick(['request', 'answer']));
          assert.ok(
            !(await from.tenants.get(id)) || !(await to.tenants.get(id)),
            'Both databases serve the store',
          );
          await from.tenants.move(id, { to: to.url });
          [from, to] = [to, from];
        }
      } finally {
        await stop();
      }

      const { jobs } = from.store(id);
      const succeeded = async () =>
        (await jobs.list({ state: 'succeeded', limit: 1000 })).jobs.filter(({ data }) => data.name);
      await until(async () => (await succeeded()).length >= acknowledged.size);
      assert.deepEqual(
        new Map((await succeeded()).map((job) => [`${id} ${job.data.name}`, job.id])),
        acknowledged,
      );
      const own = [...runs].filter(([name]) => name.startsWith(`${id} `));
      assert.deepEqual(
        own.filter(([name, where]) => where.length > 1 || !acknowledged.has(name.replace(' first', ''))),
        [],
      );
      assert.deepEqual(new Set(own.map(([, [side]]) => side)), new Set([0, 1]));
      assert.deepEqual(
        lines.get(id),
        lines.get(id).toSorted((a, b) => a - b),
      );
      const ownTicks = () => ticks.filter((tick) => tick.startsWith(`${id} `));
      const ticked = ownTicks().length;
      await until(() => ownTicks().length > ticked);
      assert.equal(new Set(ownTicks()).size, ownTicks().length);
      await from.tenants.remove(id);
      for (const { logger } of sides)
        assert.deepEqual(
          logger.lines.filter(({ level }) => level === 'error'),
          [],
        );
    });
  }
});
