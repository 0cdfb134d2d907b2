import assert from 'node:assert/strict';
import { NonRetryableError } from '../../platform/index.js';
import {
  aborted,
  batchInState,
  defineJob,
  followedUp,
  inState,
  rejectsWith,
  times,
  usePlatforms,
} from '../support/platform.js';

const member = defineJob(({ data, attempt, signal }) => {
  if (data.act === 'fail once' && attempt === 1) throw new NonRetryableError('Not yet');
  return data.act === 'hang' ? aborted(signal) : undefined;
});
const report = defineJob(({ parent }) => parent);
const plugins = [member, report];
const counts = ({ total, pending, succeeded, failed, cancelled }) => ({
  total,
  pending,
  succeeded,
  failed,
  cancelled,
});

describe('batches', () => {
  const open = usePlatforms();

  it('count their members, and run their continuation once, as the last members end together on two servers', async () => {
    const { jobs, database, sql } = await open({ plugins });
    let first;
    const afterBatch = await jobs.batch(
      async (batch) => {
        first = await batch.schedule(member, { n: 'first' });
        await batch.scheduleMany(member, times(12_000));
        for (let n = 0; n < 99; n += 1) void batch.schedule(member);
      },
      { name: 'Import' },
    );
    const next = await jobs.schedule(report, {}, { afterBatch });
    const before = await jobs.getBatch(afterBatch);
    assert.deepEqual(
      [before.name, before.state, before.pending, before.progress],
      ['Import', 'processing', 12_100, 0],
    );
    assert.deepEqual(
      [(await jobs.get(first)).batchId, (await jobs.get(first)).data],
      [afterBatch, { n: 'first' }],
    );
    assert.equal((await jobs.whyWaiting(next)).reason, 'batch');

    await Promise.all(times(2, () => open({ database, plugins, start: true })));
    const done = await inState(jobs, next, 'succeeded');
    assert.deepEqual(done.result.result, { total: 12_100, succeeded: 12_100, failed: 0, cancelled: 0 });
    const after = await jobs.getBatch(afterBatch);
    assert.deepEqual([after.state, after.pending, after.progress, done.attempts], ['succeeded', 0, 1, 1]);
    assert.ok(after.finishedAt <= done.startedAt);
    assert.deepEqual(await sql('SELECT count(*) FROM storejobs.history'), [{ count: '12101' }]);
  });

  it('are stored all or nothing', async () => {
    const { jobs, platform, sql } = await open({ plugins });
    const fills = [
      async (batch) => {
        await batch.schedule(member);
        throw Object.assign(new Error('Changed my mind'), { code: 'own' });
      },
      (batch) => Promise.allSettled([batch.schedule(member), batch.schedule(member, { n: 1 })]),
      (batch) => void batch.schedule(member, {}, { key: 'k' }),
    ];
    for (const [index, code] of ['own', 'invalid_data', 'invalid_option'].entries())
      await rejectsWith(code, jobs.batch(fills[index]));
    await rejectsWith(
      'unknown_tenant',
      platform.forTenant('nowhere').jobs.batch((batch) => batch.schedule(member)),
    );

    const transaction = await platform.knex.transaction();
    let escaped;
    await jobs.batch((batch) => (escaped = batch).schedule(member), { transaction });
    await transaction.rollback();
    await rejectsWith('batch_closed', escaped.schedule(member));
    assert.deepEqual(
      await sql('SELECT id FROM storejobs.ready UNION ALL SELECT id FROM storejobs.batches'),
      [],
    );
  });

  it('chain: an empty batch ends at once, and a batch can follow a batch or a job', async () => {
    const order = [];
    const step = defineJob(({ data }) => void order.push(data.name));
    const { jobs, platform } = await open({ plugins: [step] });
    assert.equal((await jobs.getBatch(await jobs.batch(() => {}))).state, 'succeeded');

    const ids = await platform.knex.transaction(async (transaction) => {
      const after = await jobs.schedule(step, { name: 'job' }, { transaction });
      const empty = await jobs.batch(() => {}, { after, transaction });
      const fill = async (batch) =>
        batch.schedule(step, { name: 'second' }, { after: await batch.schedule(step, { name: 'first' }) });
      const full = await jobs.batch(fill, { afterBatch: empty, transaction });
      return {
        empty,
        full,
        last: await jobs.schedule(step, { name: 'last' }, { afterBatch: full, transaction }),
      };
    });
    for (const id of [ids.empty, ids.full]) assert.equal((await jobs.getBatch(id)).state, 'awaiting');
    await platform.start();
    await inState(jobs, ids.last, 'succeeded');
    assert.deepEqual(order, ['job', 'first', 'second', 'last']);
  });

  it('fail if a member does, and succeed once the failures are retried', async () => {
    const { jobs, sql } = await open({ plugins, start: true });
    const afterBatch = await jobs.batch((batch) =>
      batch.scheduleMany(member, [{}, { act: 'fail once' }, { act: 'fail once' }]),
    );
    const onSuccess = await jobs.schedule(report, {}, { afterBatch });
    const always = await jobs.schedule(report, {}, { afterBatch, runIf: 'ended' });

    assert.equal((await inState(jobs, always, 'succeeded')).result.state, 'failed');
    assert.deepEqual(counts(await jobs.getBatch(afterBatch)), {
      total: 3,
      pending: 0,
      succeeded: 1,
      failed: 2,
      cancelled: 0,
    });
    await followedUp(sql);
    assert.equal((await jobs.get(onSuccess)).state, 'awaiting');

    assert.equal(await jobs.retryBatch(afterBatch), 2);
    assert.deepEqual((await inState(jobs, onSuccess, 'succeeded')).result.result, {
      total: 3,
      succeeded: 3,
      failed: 0,
      cancelled: 0,
    });
  });

  it('can be cancelled, with their running members and whatever follows them', async () => {
    const { jobs, globex } = await open({ plugins, start: { concurrency: 3 } });
    let ids;
    const id = await jobs.batch(
      async (batch) =>
        (ids = await batch.scheduleMany(
          member,
          times(700, () => ({ act: 'hang' })),
        )),
    );
    const following = await jobs.batch((batch) => batch.schedule(report), { afterBatch: id });
    await inState(jobs, ids[0], 'processing');

    assert.deepEqual(
      [await globex.jobs.cancelBatch(id), await globex.jobs.getBatch(id), await globex.jobs.retryBatch(id)],
      [false, undefined, 0],
    );
    assert.equal(await jobs.cancelBatch(id), true);
    assert.deepEqual(counts(await batchInState(jobs, id, 'cancelled')), {
      total: 700,
      pending: 0,
      succeeded: 0,
      failed: 0,
      cancelled: 700,
    });
    assert.equal((await batchInState(jobs, following, 'cancelled')).cancelled, 1);
    assert.equal(await jobs.cancelBatch(id), false);
  });

  it('do not strand their continuation when a failed member is deleted', async () => {
    const { jobs } = await open({ plugins, start: true });
    let id;
    const afterBatch = await jobs.batch(
      async (batch) => (id = await batch.schedule(member, { act: 'fail once' })),
    );
    const next = await jobs.schedule(report, {}, { afterBatch });
    await batchInState(jobs, afterBatch, 'failed');
    await jobs.delete(id);
    await inState(jobs, next, 'cancelled');
  });
});
