import assert from 'node:assert/strict';
import { NonRetryableError } from '../../platform/index.js';
import {
  defineJob,
  followedUp,
  gate,
  inState,
  rejectsWith,
  times,
  usePlatforms,
} from '../support/platform.js';
import { until } from '../support/until.js';

const parentJob = defineJob(({ data, attempt }) => {
  if (attempt <= Number(data.failures ?? 0)) throw new NonRetryableError('Out of stock');
  return { total: data.total ?? '' };
});
const childJob = defineJob(({ parent }) => parent);
const plugins = [parentJob, childJob];

describe('continuations', () => {
  const open = usePlatforms();

  it("run after their parent succeeds, with the parent's result, however large", async () => {
    const { jobs, platform } = await open({ plugins });
    const totals = ['12 \0', 'x'.repeat(50_000)];
    const parents = await jobs.scheduleMany(
      parentJob,
      totals.map((total) => ({ total })),
    );
    const children = await Promise.all(parents.map((after) => jobs.schedule(childJob, {}, { after })));
    const waiting = await jobs.get(children[0]);
    assert.deepEqual([waiting.state, waiting.after], ['awaiting', parents[0]]);

    await platform.start();
    for (const [index, id] of children.entries()) {
      const expected = { id: parents[index], state: 'succeeded', result: { total: totals[index] } };
      assert.deepEqual((await inState(jobs, id, 'succeeded')).result, expected);
    }
    assert.deepEqual((await jobs.get(parents[0])).childIds, [children[0]]);
  });

  it('run at once after a parent that has already succeeded, but not before their own time', async () => {
    const { jobs } = await open({ plugins, start: true });
    const after = await jobs.schedule(parentJob);
    await inState(jobs, after, 'succeeded');
    await inState(jobs, await jobs.schedule(childJob, {}, { after }), 'succeeded');
    await inState(jobs, await jobs.schedule(childJob, {}, { after, delayMs: 1e6 }), 'scheduled');
  });

  it('wait on after a failure until the parent is retried to success, unless they run however it ends', async () => {
    const { jobs, sql } = await open({ plugins, start: true });
    const after = await jobs.schedule(parentJob, { failures: '1' });
    const onSuccess = await jobs.schedule(childJob, {}, { after });
    const always = await jobs.schedule(childJob, {}, { after, runIf: 'ended' });

    assert.deepEqual((await inState(jobs, always, 'succeeded')).result, {
      id: after,
      state: 'failed',
      error: 'Out of stock',
    });
    await followedUp(sql);
    assert.match((await jobs.whyWaiting(onSuccess)).message, /has failed. Retry that/);
    await jobs.retry(after);
    assert.equal((await inState(jobs, onSuccess, 'succeeded')).result.state, 'succeeded');
    assert.equal((await jobs.get(always)).attempts, 1);
  });

  it('are cancelled, down the whole chain, when the parent is cancelled or deleted', async () => {
    const { jobs } = await open({ plugins, start: true });
    const waiting = await jobs.schedule(parentJob, {}, { delayMs: 1e6 });
    const failed = await jobs.schedule(parentJob, { failures: '9' });
    await inState(jobs, failed, 'failed');

    for (const [parent, end, word] of [
      [waiting, 'cancel', 'cancelled'],
      [failed, 'delete', 'deleted'],
    ]) {
      const child = await jobs.schedule(childJob, {}, { after: parent });
      const grandchild = await jobs.schedule(childJob, {}, { after: child });
      const cleanUp = await jobs.schedule(childJob, {}, { after: grandchild, runIf: 'ended' });
      await jobs[end](parent);
      assert.equal(
        (await inState(jobs, child, 'cancelled')).error,
        `It was waiting for ${parent}, which was ${word}.`,
      );
      assert.equal((await inState(jobs, cleanUp, 'succeeded')).result.state, 'cancelled');
    }
  });

  it('are released although the parent is deleted the moment it succeeds', async () => {
    const { jobs, platform } = await open({ plugins });
    const after = await jobs.schedule(parentJob);
    const children = await jobs.scheduleMany(childJob, times(1200), { after });
    await platform.start();
    await inState(jobs, after, 'succeeded');
    assert.equal(await jobs.delete(after), true);
    for (const id of [children[0], children.at(-1)]) await inState(jobs, id, 'succeeded');
  });

  it('are released exactly once when attached, from another process, as the parent finishes', async () => {
    const runs = [];
    const counted = defineJob(({ jobId }) => void runs.push(jobId));
    const { database, sql } = await open({ plugins: [parentJob, counted], start: true });
    await open({ database, plugins: [parentJob, counted], start: true });
    const { jobs, platform } = await open({ database });

    const attach = (after, n) =>
      n % 2
        ? jobs.schedule(counted, {}, { after })
        : platform.knex.transaction((transaction) => jobs.schedule(counted, {}, { after, transaction }));
    const children = [];
    await Promise.all(
      times(6, async () => {
        for (let n = 0; n < 60; n += 1)
          children.push(await attach(await jobs.schedule(parentJob, {}, { delayMs: n % 4 }), n));
      }),
    );
    await until(() => runs.length >= children.length);
    await followedUp(sql);
    assert.deepEqual(runs.toSorted(), children.toSorted());
  });

  it("can be attached in the parent's transaction, or in one that stays open while the parent ends", async () => {
    const { opened, open: finish } = gate();
    const slow = defineJob(() => opened);
    const { jobs, platform } = await open({ plugins: [...plugins, slow], start: true });
    const together = await platform.knex.transaction(async (transaction) => {
      const after = await jobs.schedule(parentJob, {}, { transaction });
      return jobs.schedule(childJob, {}, { after, transaction });
    });
    await inState(jobs, together, 'succeeded');

    const after = await jobs.schedule(slow);
    await inState(jobs, after, 'processing');
    const late = await platform.knex.transaction(async (transaction) => {
      const id = await jobs.schedule(childJob, {}, { after, transaction });
      finish();
      await inState(jobs, after, 'succeeded');
      return id;
    });
    await inState(jobs, late, 'succeeded');
  });

  it('are released by a server if the process that attached them is gone before it could', async () => {
    const { jobs, database, platform } = await open({ plugins, heartbeatTimeoutMs: 3000, start: true });
    const after = await jobs.schedule(parentJob);
    await inState(jobs, after, 'succeeded');
    const client = await open({ database });
    const id = await platform.knex.transaction(async (transaction) => {
      const made = await client.jobs.schedule(childJob, {}, { after, transaction });
      await client.platform.stop();
      return made;
    });
    await inState(jobs, id, 'succeeded');
  });

  it("refuse an unknown parent, another store's, and bad options", async () => {
    const { jobs, globex, sql } = await open({ plugins });
    const foreign = await globex.jobs.schedule(parentJob);
    const own = await jobs.schedule(parentJob);
    const batch = await jobs.batch(() => {});
    for (const after of ['999', 'abc', foreign])
      await rejectsWith('unknown_parent', jobs.schedule(childJob, {}, { after }));
    await rejectsWith('unknown_parent', jobs.schedule(childJob, {}, { after: batch }), /use "afterBatch"/);
    await rejectsWith('unknown_parent', jobs.schedule(childJob, {}, { afterBatch: own }), /use "after"/);
    for (const options of [
      { after: 1 },
      { runIf: 'ended' },
      { after: own, runIf: 'always' },
      { after: own, afterBatch: batch },
    ]) {
      await rejectsWith('invalid_option', jobs.schedule(childJob, {}, options));
    }
    assert.deepEqual(await sql('SELECT id FROM storejobs.awaiting'), []);
  });
});
