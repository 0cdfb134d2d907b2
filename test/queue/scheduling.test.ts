import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import knex from 'knex';
import { JobContext, JobSchedule } from '../../platform/index.js';
import { defineJob, defineRecurring, inState, rejectsWith, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const COUNT_JOBS = `SELECT (SELECT count(*) FROM storejobs.ready) + (SELECT count(*) FROM storejobs.scheduled) AS n`;

describe('scheduling jobs', () => {
  const open = usePlatforms();

  it('runs a job with its data, and keeps its result', async () => {
    const job = defineJob(({ data, tenantId, attempt, jobId, services }) => ({
      ...data,
      tenantId,
      attempt,
      jobId,
      greeting: services.greet(),
    }));
    const { jobs } = await open({ plugins: [job], services: { greet: () => 'hello' }, start: true });
    const id = await jobs.schedule(job, { orderId: '1001' });

    const done = await inState(jobs, id, 'succeeded');
    assert.deepEqual(done.result, {
      orderId: '1001',
      tenantId: 'acme',
      attempt: 1,
      jobId: id,
      greeting: 'hello',
    });
    assert.equal(done.attempts, 1);
    assert.equal(done.error, undefined);
    assert.ok(done.createdAt <= done.startedAt && done.startedAt <= done.finishedAt);
  });

  it('takes the class, the object or the type ID in any letter case', async () => {
    class Receipt {
      jobTypeId = '0b6f1c52-7d0e-4c0a-9a53-2f6f4f1d8e11';
      name = 'Receipt';
      description = '';
      execute() {}
    }
    const { jobs } = await open({ plugins: [Receipt] });
    for (const ref of [Receipt, new Receipt(), new Receipt().jobTypeId.toUpperCase()]) {
      const job = await jobs.get(await jobs.schedule(ref));
      assert.deepEqual([job.name, job.state, job.data], ['Receipt', 'enqueued', {}]);
    }
  });

  it('gives data back exactly as it was given, small or large', async () => {
    const job = defineJob(({ data }) => JSON.stringify(data));
    const { jobs } = await open({ plugins: [job], start: true });
    const awkward = JSON.parse(
      '{"__proto__":"x","":"","a":"\\u0000\\n\\u001e\\ud800\\"\\\\],[ ? $1 商店 🛒"}',
    );
    for (const data of [awkward, { ...awkward, large: 'é'.repeat(50_000) }]) {
      const done = await inState(jobs, await jobs.schedule(job, data), 'succeeded');
      assert.deepEqual(done.data, data);
      assert.equal(done.result, JSON.stringify(data));
    }
  });

  it('holds a job until its time or delay has come', async () => {
    const job = defineJob(({ scheduledAt }) => Date.now() - scheduledAt.getTime());
    const { jobs } = await open({ plugins: [job], start: true });
    const later = await jobs.schedule(job, {}, { runAt: '2999-01-01 09:00+01:00' });
    const soon = [
      await jobs.schedule(job, {}, { delayMs: 150 }),
      await jobs.schedule(job, {}, { runAt: new Date(Date.now() + 150) }),
      await jobs.schedule(job, {}, { runAt: new Date(0) }),
    ];
    for (const id of soon) assert.ok((await inState(jobs, id, 'succeeded')).result >= -1);
    const waiting = await jobs.get(later);
    assert.deepEqual([waiting.state, waiting.scheduledAt], ['scheduled', new Date('2999-01-01T08:00Z')]);
  });

  it('gives each of many callers its own job, and fails only those whose input is bad', async () => {
    const job = defineJob();
    const { platform } = await open({ plugins: [job] });
    const stores = ['acme', 'nowhere', 'globex'];
    const calls = Array.from({ length: 90 }, (_, n) =>
      platform.forTenant(stores[n % 3]).jobs.schedule(job, { n: `${n}` }),
    );
    for (const [n, answer] of (await Promise.allSettled(calls)).entries()) {
      if (n % 3 === 1) assert.equal(answer.reason.code, 'unknown_tenant');
      else
        assert.deepEqual((await platform.forTenant(stores[n % 3]).jobs.get(answer.value)).data, {
          n: `${n}`,
        });
    }
  });

  it('schedules many at once, with the ids in order, however many statements it takes', async () => {
    const job = defineJob();
    const { jobs } = await open({ plugins: [job] });
    assert.deepEqual(await jobs.scheduleMany(job, []), []);
    const ids = await jobs.scheduleMany(
      job,
      Array.from({ length: 25_000 }, (_, n) => ({ n: `${n}` })),
    );
    assert.equal(new Set(ids).size, 25_000);
    for (const n of [0, 9500, 24_999]) assert.deepEqual((await jobs.get(ids[n])).data, { n: `${n}` });
  });

  it("starts a store's higher priorities first, across job types, and equals in order", async () => {
    const order = [];
    const [first, second] = [1, 2].map(() => defineJob(({ data }) => void order.push(data.name)));
    const { jobs, platform } = await open({ plugins: [first, second] });
    await jobs.schedule(first, { name: 'low' }, { priority: -1 });
    await jobs.scheduleMany(first, [{ name: 'plain 1' }, { name: 'plain 2' }]);
    await jobs.schedule(second, { name: 'high' }, { priority: 5 });
    await jobs.schedule(first, { name: 'highest' }, { priority: 9 });
    await platform.start({ concurrency: 1 });
    await until(() => order.length === 5);
    assert.deepEqual(order, ['highest', 'high', 'plain 1', 'plain 2', 'low']);
  });

  it('schedules from a client that has not loaded the plugin, by its stored schema', async () => {
    const job = defineJob(() => 'ran', { dataSchema: { type: 'object', required: ['id'] } });
    const server = await open({ plugins: [job], start: true });
    const { jobs } = await open({ database: server.database });
    await rejectsWith('invalid_data', jobs.schedule(job.jobTypeId, {}), /"id" is required/);
    assert.equal(
      (await inState(jobs, await jobs.schedule(job.jobTypeId, { id: '1' }), 'succeeded')).result,
      'ran',
    );
  });

  it('refuses bad input with a stable code, and stores nothing', async () => {
    const job = defineJob(undefined, {
      dataSchema: { type: 'object', properties: { to: { type: 'string', format: 'email' } } },
    });
    const local = defineRecurring(JobSchedule.everyHours(1), undefined, {
      supportedContext: JobContext.InProcess,
    });
    const { jobs, platform, sql } = await open({ plugins: [job, local] });

    await rejectsWith('invalid_data', jobs.schedule(job, { total: 5 }), /'total' must be a string.*number/);
    await rejectsWith('invalid_data', jobs.schedule(job, { total: undefined }), /'total' must be a string/);
    await rejectsWith('invalid_data', jobs.schedule(job, { to: 'nobody' }), /"to" must match format "email"/);
    for (const data of [null, 'text', ['a'], new Map([['a', 'b']])]) {
      await rejectsWith('invalid_data', jobs.schedule(job, data), /plain object/);
    }
    await rejectsWith('invalid_data', jobs.scheduleMany(job, [{}, { a: null }]), /at index 1/);
    await rejectsWith('invalid_data', jobs.scheduleMany(job, {}), /array/);
    await rejectsWith('data_too_large', jobs.schedule(job, { a: '商'.repeat(90_000) }), /limit is 262144/);
    for (const type of [randomUUID(), 'Send receipt', undefined, defineJob()]) {
      await rejectsWith('unknown_job_type', jobs.schedule(type));
    }
    await rejectsWith('unknown_tenant', platform.forTenant('nowhere').jobs.schedule(job), /nowhere/);
    await rejectsWith('invalid_option', jobs.schedule(local), /in process/);
    for (const options of [
      { runAt: new Date('never') },
      { runAt: '2030-02-30T00:00Z' },
      { runAt: '2030-01-01T09:00' },
      { runAt: new Date(8.64e15) },
      { runAt: new Date(), delayMs: 1 },
      { delayMs: -1 },
      { delayMs: NaN },
      { delayMs: Number.MAX_SAFE_INTEGER },
      { delayMs: '5' },
      { delay: 5 },
      { priority: 1.5 },
      { priority: 1001 },
      { transaction: platform.knex },
      new Date(),
    ]) {
      await rejectsWith('invalid_option', jobs.schedule(job, {}, options));
    }
    assert.deepEqual(await sql(COUNT_JOBS), [{ n: '0' }]);
  });

  describe("in the caller's transaction", () => {
    it('makes the job only if the transaction commits', async () => {
      const job = defineJob();
      const { jobs, platform } = await open({ plugins: [job], start: true, pollIntervalMs: 3_600_000 });
      const undone = await platform.knex.transaction();
      const never = await jobs.schedule(job, {}, { transaction: undone });
      await undone.rollback();
      await rejectsWith('invalid_option', jobs.schedule(job, {}, { transaction: undone }), /already/);

      const id = await platform.knex.transaction(async (outer) => {
        const made = await outer.transaction((transaction) => jobs.schedule(job, {}, { transaction }));
        assert.equal(await jobs.get(made), undefined);
        return made;
      });
      await inState(jobs, id, 'succeeded');
      assert.equal(await jobs.get(never), undefined);
    });

    it('runs a job that commits after later ones have run', async () => {
      const job = defineJob();
      const { jobs, platform } = await open({ plugins: [job], start: true });
      const transaction = await platform.knex.transaction();
      const early = await jobs.schedule(job, {}, { transaction });
      await inState(jobs, await jobs.schedule(job), 'succeeded');
      await transaction.commit();
      await inState(jobs, early, 'succeeded');
    });

    it("needs no second connection from the host's pool, and survives a refused call", async () => {
      const job = defineJob();
      const { database } = await open();
      const host = knex({
        client: 'pg',
        connection: { connectionString: database },
        pool: { min: 0, max: 1 },
      });
      try {
        const { jobs, platform } = await open({ database: host, plugins: [job], start: true });
        assert.equal(platform.knex, host);
        const id = await host.transaction(async (transaction) => {
          await rejectsWith(
            'unknown_tenant',
            platform.forTenant('x').jobs.schedule(job, {}, { transaction }),
          );
          await inState(jobs, await jobs.schedule(job), 'succeeded');
          return jobs.schedule(job, {}, { transaction });
        });
        await inState(jobs, id, 'succeeded');
        await platform.stop();
        assert.equal((await host.raw('SELECT 1 AS one')).rows[0].one, 1);
      } finally {
        await host.destroy();
      }
    });
  });
});
