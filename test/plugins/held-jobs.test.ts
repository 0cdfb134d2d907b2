import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { CORE } from '../../platform/host/platform.js';
import { discardHeldJobs } from '../../platform/plugins/held-jobs.js';
import { ACME_ADMIN, ACME_VIEWER, visitAs } from '../support/admin.js';
import { defineJob, followedUp, inState, rejectsWith, times, usePlatforms } from '../support/platform.js';
import { HOUR, MINUTE, useTestPlatforms } from '../support/test-kit.js';
import { until } from '../support/until.js';

const job = defineJob(undefined, { name: 'Send receipt', subscriptions: [{ topic: 'order.paid' }] });
const other = defineJob(undefined, { name: 'Other' });
const DISCARD = { heldJobs: 'discard' };

const statesOf = (jobs, ids) => Promise.all(ids.map(async (id) => (await jobs.get(id)).state));

async function standing(plugins) {
  const { enabled, heldJobs, heldJobsCapped } = (await plugins.list()).find(({ name }) => name === job.name);
  return [enabled, heldJobs, heldJobsCapped];
}

/** Makes it seem to `performance.now` that this much time has passed. */
function skipAhead(ms) {
  const now = performance.now.bind(performance);
  mock.method(performance, 'now', () => now() + ms);
}

describe("a disabled plugin's held jobs", () => {
  afterEach(() => mock.restoreAll());
  const open = usePlatforms();
  const openKit = useTestPlatforms();

  async function openDisabled(options = {}) {
    const opened = await open({ plugins: [job, other], ...options });
    await opened.plugins.disable(job);
    /** Discards without enabling, and runs `between` after the first transaction. */
    async function discardAround(between) {
      const { database } = opened.platform[CORE];
      let isFirst = true;
      let discarded = 0;
      const session = {
        announce: () => {},
        async call(routine, args) {
          const answer = await database.call(routine, args);
          if (routine.name === 'discard_jobs' && isFirst) {
            isFirst = false;
            await between();
          }
          return answer;
        },
      };
      await discardHeldJobs(session, 'acme', 1, (count) => (discarded += count) >= 0);
      return discarded;
    }
    return { ...opened, discardAround };
  }

  /** Two held jobs, of which an open transaction has locked one by giving it new data. */
  async function withLockedJob({ jobs, platform }) {
    const [free, locked] = [await jobs.schedule(job), await jobs.schedule(job, {}, { key: 'k' })];
    const transaction = await platform.knex.transaction();
    await jobs.schedule(job, { price: 'new' }, { key: 'k', onDuplicate: 'replace', transaction });
    return { free, locked, transaction };
  }

  it('are counted and discarded if enabling would set them going, and otherwise kept', async () => {
    const { jobs, events, plugins, globex, sql } = await openDisabled({ start: true });
    await globex.plugins.disable(job);
    const batch = await jobs.batch((members) => members.schedule(job));
    const later = await jobs.schedule(job, {}, { delayMs: HOUR, orderKey: 'stuck' });
    const held = [
      ...(await events.publish('order.paid')),
      await jobs.schedule(job, {}, { priority: -5 }),
      await jobs.schedule(job, {}, { priority: 5, key: 'k' }),
      ...(await jobs.scheduleMany(job, times(3), { orderKey: 'line' })),
    ];
    const inLine = await jobs.schedule(other, {}, { orderKey: 'line' });
    held.push(await jobs.schedule(job, {}, { orderKey: 'line' }));
    const waiting = [
      await jobs.schedule(job, {}, { orderKey: 'stuck' }),
      await jobs.schedule(job, {}, { after: later, orderKey: 'behind a child' }),
      await jobs.schedule(job, {}, { orderKey: 'behind a child' }),
    ];
    const child = await jobs.schedule(other, {}, { after: held[0] });
    const [elsewhere] = await globex.events.publish('order.paid');
    await followedUp(sql);

    assert.deepEqual(await standing(plugins), [false, 8, false]);
    assert.deepEqual(await plugins.enable(job, DISCARD), { discarded: 8 });
    assert.deepEqual(await standing(plugins), [true, 0, false]);
    await inState(jobs, inLine, 'succeeded');
    await inState(jobs, child, 'cancelled');
    await until(async () => (await jobs.getBatch(batch)).finishedAt);
    for (const id of held) {
      const { state, attempts, error } = await jobs.get(id);
      assert.deepEqual([state, attempts], ['cancelled', 0]);
      assert.match(error, /discarded/);
    }
    assert.deepEqual(await statesOf(jobs, [later, ...waiting]), [
      'scheduled',
      'awaiting',
      'awaiting',
      'awaiting',
    ]);
    assert.equal((await globex.jobs.get(elsewhere)).state, 'enqueued');
    await jobs.retry(held[0]);
    await inState(jobs, held[0], 'succeeded');
  });

  it('are left alone by a bad option, and by a discard when the plugin is enabled already', async () => {
    const { jobs, plugins, platform } = await openDisabled();
    const id = await jobs.schedule(job);
    await rejectsWith('invalid_option', plugins.enable(job, { heldJobs: 'drop' }), /"run" or "discard"/);
    await rejectsWith('invalid_option', plugins.enable(job, { held: 'discard' }), /heldJobs/);
    await rejectsWith('unknown_tenant', platform.forTenant('nobody').plugins.enable(job, DISCARD));
    assert.deepEqual(await standing(plugins), [false, 1, false]);
    assert.deepEqual(await plugins.enable(job), { discarded: 0 });
    assert.deepEqual(await plugins.enable(job, DISCARD), { discarded: 0 });
    assert.equal((await jobs.get(id)).state, 'enqueued');
  });

  it('are all discarded in short transactions, however many there are and whatever lies before them', async () => {
    const { jobs, plugins, sql } = await openDisabled();
    const [parent] = await jobs.scheduleMany(other, times(10_100), { delayMs: HOUR });
    await jobs.scheduleMany(other, times(10_100), { after: parent });
    await jobs.scheduleMany(job, times(700), { delayMs: HOUR });
    await sql("UPDATE storejobs.scheduled SET run_at = now() - interval '1 s' WHERE type = 1");
    await jobs.scheduleMany(job, times(700), { orderKey: 'line' });
    assert.equal((await standing(plugins))[2], true);
    for (const priority of [1, 0]) await jobs.scheduleMany(job, times(700), { priority });
    assert.deepEqual(await standing(plugins), [false, 1000, true]);

    assert.deepEqual(await plugins.enable(job, DISCARD), { discarded: 2800 });
    const sizes = await sql('SELECT count(*)::int FROM storejobs.history_cancelled GROUP BY xmin::text');
    assert.equal(Math.max(...sizes.map(({ count }) => count)), 500);
  });

  it('do not include those that arrive during a discard', async () => {
    const { jobs, discardAround } = await openDisabled();
    await jobs.scheduleMany(job, times(600));
    const keyed = await jobs.schedule(job, {}, { key: 'k' });
    let arrived;
    const discarded = await discardAround(async () => {
      arrived = await jobs.schedule(job, {}, { runAt: new Date(0) });
      await jobs.schedule(job, { price: 'new' }, { key: 'k', onDuplicate: 'replace' });
    });
    assert.deepEqual([discarded, await statesOf(jobs, [keyed, arrived])], [600, ['enqueued', 'enqueued']]);
  });

  it('are no longer discarded once someone else has enabled the plugin', async () => {
    const { jobs, plugins, discardAround } = await openDisabled();
    const ids = await jobs.scheduleMany(job, times(600));
    assert.equal(await discardAround(() => plugins.enable(job)), 500);
    assert.equal((await jobs.get(ids.at(-1))).state, 'enqueued');
  });

  for (const [ending, state] of [
    ['rollback', 'cancelled'],
    ['commit', 'enqueued'],
  ]) {
    it(`leave one ${state} if its new data is in a transaction that ends in a ${ending}`, async () => {
      const opened = await openDisabled();
      const { jobs, plugins, platform } = opened;
      const [free, locked] = [await jobs.schedule(job), await jobs.schedule(job, {}, { key: 'k' })];
      const transaction = await platform.knex.transaction();
      await transaction('storejobs.ready').where({ id: locked }).forUpdate();
      const enabling = plugins.enable(job, DISCARD);
      await inState(jobs, free, 'cancelled');
      await jobs.schedule(job, { price: 'new' }, { key: 'k', onDuplicate: 'replace', transaction });
      assert.equal((await standing(plugins))[0], false);
      await transaction[ending]();
      await enabling;
      assert.equal((await jobs.get(locked)).state, state);
    });
  }

  it('keep the plugin disabled if one stays locked', async () => {
    const opened = await openDisabled();
    const { free, transaction } = await withLockedJob(opened);
    const enabling = opened.plugins.enable(job, DISCARD);
    await inState(opened.jobs, free, 'cancelled');
    skipAhead(31_000);
    await rejectsWith('job_locked', enabling, /still disabled\. Jobs discarded so far: 1\./);
    await transaction.rollback();
    assert.deepEqual(await standing(opened.plugins), [false, 1, false]);
  });

  it("go by a test platform's clock", async () => {
    const kit = await openKit({ plugins: [job] });
    const { jobs, events, plugins } = kit.store;
    await plugins.disable(job);
    await jobs.schedule(job, {}, { delayMs: MINUTE });
    const later = await jobs.schedule(job, {}, { delayMs: HOUR });
    assert.deepEqual(await kit.advance(MINUTE), []);
    await events.publish('order.paid');
    assert.deepEqual(await standing(plugins), [false, 2, false]);
    assert.deepEqual(await plugins.enable(job, DISCARD), { discarded: 2 });
    assert.deepEqual(
      (await kit.advance(HOUR)).map(({ id }) => id),
      [later],
    );
  });

  describe('in the admin', () => {
    const enable = `/stores/acme/plugins/${job.jobTypeId}/enable`;
    const audit = async (visitor) => (await visitor.get('/stores/acme/audit')).says;

    for (const [heldJobs, state, notice, entry] of [
      [
        'run',
        'enqueued',
        /is enabled\. Its held jobs will run when a server that has its plugin is up/,
        /Disabled Enabled · Held jobs left to run/,
      ],
      [
        'discard',
        'cancelled',
        /is enabled, and 2 held jobs were discarded/,
        /Enabled · 2 held jobs discarded/,
      ],
    ]) {
      it(`are shown, and enabling offers to ${heldJobs} them`, async () => {
        const { platform, jobs, plugins } = await openDisabled();
        const ids = await jobs.scheduleMany(job, times(2));
        const owner = visitAs(platform, ACME_ADMIN);
        assert.match((await owner.get('/stores/acme/plugins')).says, /Disabled 2 jobs held/);
        const chinese = visitAs(platform, { ...ACME_VIEWER, language: 'zh-CN' });
        assert.match((await chinese.get('/stores/acme/plugins')).says, /已停用 2 个作业暂缓中/);
        const { says, hidden } = await owner.post(enable);
        const { question } = hidden;
        assert.match(says, /2 jobs held Enable and run Enable and discard/);
        assert.equal((await owner.post(enable, { heldJobs: 'drop' })).status, 400);
        assert.deepEqual(await standing(plugins), [false, 2, false]);

        assert.match((await owner.post(enable, { heldJobs, question })).says, notice);
        assert.match(
          (await owner.post(enable, { ...DISCARD, question })).says,
          /enabled in the meantime.*discarded 0 held/,
        );
        assert.deepEqual(await statesOf(jobs, ids), [state, state]);
        assert.match(await audit(owner), entry);
        assert.equal((await audit(owner)).match(/Send receipt/g).length, 1);
      });
    }

    it('are not said to run if there are none, or the store is suspended', async () => {
      const { platform, jobs, plugins } = await openDisabled();
      const owner = visitAs(platform, ACME_ADMIN);
      assert.match((await owner.post(enable)).says, /Send receipt is enabled\. /);
      await plugins.disable(job);
      await jobs.schedule(job);
      await platform.tenants.suspend('acme');
      assert.match(
        (await owner.post(enable, { heldJobs: 'run' })).says,
        /will run when the store is resumed/,
      );
    });

    it('are said to run if a server is there to run them', async () => {
      const { platform, jobs } = await openDisabled({ start: true });
      const id = await jobs.schedule(job);
      const { says } = await visitAs(platform, ACME_ADMIN).post(enable, { heldJobs: 'run' });
      assert.match(says, /is enabled, and its held jobs will run\./);
      await inState(jobs, id, 'succeeded');
    });

    it('are discarded over several requests if one runs out of time', async () => {
      const opened = await openDisabled();
      const { free, transaction } = await withLockedJob(opened);
      const owner = visitAs(opened.platform, ACME_ADMIN);
      const answering = owner.post(enable, { ...(await owner.post(enable)).hidden, ...DISCARD });
      await inState(opened.jobs, free, 'cancelled');
      skipAhead(15_000);
      const { says, hidden } = await answering;
      await transaction.rollback();
      assert.match(says, /is still disabled 1 held job has been discarded so far/);
      assert.doesNotMatch(await audit(owner), /Enabled a plugin/);

      assert.match((await owner.post(enable, hidden)).says, /is enabled, and 2 held jobs were discarded/);
      assert.match(await audit(owner), /1 held job discarded.*Cancelled jobs Send receipt 1 job cancelled/);
    });
  });
});
