import assert from 'node:assert/strict';
import { CORE } from '../../platform/host/platform.js';
import { createTenantServices } from '../../platform/host/tenant-services.js';
import { NonRetryableError } from '../../platform/index.js';
import {
  batchInState,
  defineJob,
  followedUp,
  gate,
  inState,
  rejectsWith,
  usePlatforms,
} from '../support/platform.js';

describe('workflows beside open transactions', () => {
  const open = usePlatforms();

  /** A job with `fail` in its data fails on its first attempt. */
  async function openShop(start = true) {
    const ran = [];
    const job = defineJob(({ data, attempt }) => {
      if (data.fail && attempt === 1) throw new NonRetryableError('No');
      ran.push(data.name);
    });
    return { job, ran, ...(await open({ plugins: [job], start })) };
  }

  /** Makes a change in a transaction, as the HTTP API does, and keeps that open during `meanwhile`. */
  function whileChanging(platform, change, meanwhile) {
    const core = platform[CORE];
    return core.database.atomically(async (database) => {
      await change(createTenantServices({ ...core, database }, 'acme').jobs);
      await meanwhile();
    });
  }

  const WAYS_TO_SCHEDULE = {
    'a job': (jobs, job, data, options) => jobs.schedule(job, data, options),
    'a keyed job': (jobs, job, data, options) => jobs.schedule(job, data, { ...options, key: data.name }),
    'a list': async (jobs, job, data, options) => (await jobs.scheduleMany(job, [data], options))[0],
    'a member of a batch': async (jobs, job, data, { transaction, orderKey }) => {
      let id;
      await jobs.batch(async (batch) => (id = await batch.schedule(job, data, { orderKey })), {
        transaction,
      });
      return id;
    },
  };
  for (const [what, schedule] of Object.entries(WAYS_TO_SCHEDULE)) {
    it(`give ${what} its place under an ordering key when it is committed`, async () => {
      const { jobs, platform, job, ran } = await openShop(false);
      const orderKey = 'stock';
      await jobs.schedule(job, { name: 'first' }, { orderKey });
      const last = await platform.knex.transaction(async (a) => {
        await schedule(jobs, job, { name: 'A1' }, { orderKey, transaction: a });
        const id = await schedule(jobs, job, { name: 'A2' }, { orderKey, transaction: a });
        await platform.knex.transaction((b) =>
          schedule(jobs, job, { name: 'B' }, { orderKey, transaction: b }),
        );
        await jobs.schedule(job, { name: 'C' }, { orderKey });
        return id;
      });
      await platform.start();
      await inState(jobs, last, 'succeeded');
      assert.deepEqual(ran, ['first', 'B', 'C', 'A1', 'A2']);
    });
  }

  it('refuse the retry of a job that one with a lower id, committed later, has overtaken', async () => {
    const { jobs, platform, job } = await openShop();
    const [late, early] = await platform.knex.transaction(async (transaction) => [
      await jobs.schedule(job, { fail: 'yes' }, { orderKey: 'stock', transaction }),
      (await inState(jobs, await jobs.schedule(job, { fail: 'yes' }, { orderKey: 'stock' }), 'failed')).id,
    ]);
    await inState(jobs, late, 'failed');
    await rejectsWith('order_passed', jobs.retry(early));
    assert.equal(await jobs.retry(late), true);
    await inState(jobs, late, 'succeeded');
  });

  /** Each of the store's kinds of workflow runs to its end. */
  async function runWorkflows(jobs, job) {
    const parent = await jobs.schedule(job, {}, { orderKey: 'other' });
    await inState(jobs, await jobs.schedule(job, {}, { after: parent }), 'succeeded', 5000);
    await batchInState(jobs, await jobs.batch((batch) => batch.schedule(job)), 'succeeded');
  }

  for (const [change, state] of [
    ['retry', 'succeeded'],
    ['delete', 'cancelled'],
  ]) {
    it(`go on while a ${change} is uncommitted, and count what its batch did meanwhile`, async () => {
      const { jobs, platform, sql, job } = await openShop();
      let failed, later;
      const batchId = await jobs.batch(async (batch) => {
        failed = await batch.schedule(job, { fail: 'yes' });
        later = await batch.schedule(job, {}, { delayMs: 1e9 });
      });
      await inState(jobs, failed, 'failed');
      await followedUp(sql);
      await whileChanging(
        platform,
        (inside) => inside[change](failed),
        async () => {
          await sql('UPDATE storejobs.scheduled SET run_at = now()');
          await inState(jobs, later, 'succeeded');
          await runWorkflows(jobs, job);
        },
      );
      await batchInState(jobs, batchId, state);
    });
  }

  it('go on while the cancelling of a batch is uncommitted', async () => {
    const { jobs, platform, job } = await openShop();
    const batchId = await jobs.batch((batch) => batch.schedule(job, {}, { delayMs: 1e9 }));
    await whileChanging(
      platform,
      (inside) => inside.cancelBatch(batchId),
      () => runWorkflows(jobs, job),
    );
    await batchInState(jobs, batchId, 'cancelled');
  });

  it('keep a later job behind a retry that is uncommitted', async () => {
    const { jobs, platform, job, ran } = await openShop();
    const first = await jobs.schedule(job, { name: 'first', fail: 'yes' }, { orderKey: 'stock' });
    await inState(jobs, first, 'failed');
    let second;
    await whileChanging(
      platform,
      (inside) => inside.retry(first),
      async () => {
        second = await jobs.schedule(job, { name: 'second' }, { orderKey: 'stock' });
        await inState(
          jobs,
          await jobs.schedule(job, { name: 'other' }, { orderKey: 'other' }),
          'succeeded',
          5000,
        );
      },
    );
    await inState(jobs, second, 'succeeded');
    assert.deepEqual(ran, ['other', 'first', 'second']);
  });

  it("never move a key's last turn backwards for a commit that is seen late", async () => {
    const { jobs, platform, job } = await openShop();
    const orderKey = 'stock';
    const [late, early] = await platform.knex.transaction(async (transaction) => {
      const id = await jobs.schedule(job, {}, { orderKey, transaction });
      // It takes its place now, as if its commit were under way.
      await transaction.raw('SET CONSTRAINTS ALL IMMEDIATE');
      return [
        id,
        (await inState(jobs, await jobs.schedule(job, { fail: 'yes' }, { orderKey }), 'failed')).id,
      ];
    });
    await inState(jobs, late, 'succeeded');
    await rejectsWith('order_passed', jobs.retry(early));
  });

  it('run a commit that is seen late after those seen before it, and before those made after it', async () => {
    const ran = [];
    const { opened, open: release } = gate();
    const job = defineJob(({ data }) => opened.then(() => ran.push(data.name)));
    const { jobs, platform } = await open({ plugins: [job], start: true });
    const add = (names, options = {}) =>
      jobs.scheduleMany(
        job,
        names.map((name) => ({ name })),
        { orderKey: 'stock', ...options },
      );
    await platform.knex.transaction(async (transaction) => {
      await add(['late 1', 'late 2'], { transaction });
      await transaction.raw('SET CONSTRAINTS ALL IMMEDIATE');
      const [first] = await add(['a', 'b', 'c']);
      await inState(jobs, first, 'processing');
    });
    const [last] = await add(['after']);
    release();
    await inState(jobs, last, 'succeeded');
    assert.deepEqual(ran, ['a', 'b', 'c', 'late 1', 'late 2', 'after']);
  });

  it("keep one commit's jobs in order when another's takes a place between them and is seen first", async () => {
    const ran = [];
    const { opened, open: release } = gate();
    const job = defineJob(({ data }) => opened.then(() => ran.push(data.name)));
    const { jobs, platform } = await open({ plugins: [job], start: true });
    const add = (name, options = {}) => jobs.schedule(job, { name }, { orderKey: 'stock', ...options });
    const other = await platform.knex.transaction();
    await platform.knex.transaction(async (transaction) => {
      // Places are then taken at each call, which draws out what two commits do at the same moment.
      for (const each of [transaction, other]) await each.raw('SET CONSTRAINTS ALL IMMEDIATE');
      await add('first', { transaction });
      const between = await add('between', { transaction: other });
      await add('second', { transaction });
      await other.commit();
      await inState(jobs, between, 'processing');
    });
    const last = await add('after');
    release();
    await inState(jobs, last, 'succeeded');
    assert.deepEqual(ran, ['between', 'first', 'second', 'after']);
  });
});
