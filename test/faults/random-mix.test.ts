import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { followedUp, times, usePlatforms } from '../support/platform.js';
import { startProxy } from '../support/proxy.js';
import { until } from '../support/until.js';
import { Model, STORE_CAP } from './model.js';

const SEEDS = (process.env.MODEL_SEEDS ?? '1,2,3').split(',').map(Number);
const STEPS = 500;
/** Few enough that no job can be taken for the cause. */
const DEATHS = 4;

const rarely = (arbitrary) =>
  fc.oneof({ arbitrary, weight: 1 }, { arbitrary: fc.constant(undefined), weight: 2 });
const ACTS = [
  'schedule',
  'schedule',
  'schedule',
  'continue',
  'continue',
  'batch',
  'cancel',
  'retry',
  'retry',
  'changeBatch',
];
const step = fc.record({
  act: fc.constantFrom(...ACTS),
  store: fc.constantFrom('acme', 'globex'),
  type: fc.nat(2),
  ms: fc.nat(6),
  failures: fc.constantFrom(0, 0, 0, 1, 2),
  delayMs: fc.constantFrom(0, 0, 3, 20),
  priority: fc.nat(1),
  key: rarely(fc.constantFrom('a', 'b')),
  orderKey: rarely(fc.constantFrom('x', 'y', 'z')),
  runIf: fc.constantFrom('succeeded', 'ended'),
  /** How far back to look for the job or batch to act on. */
  back: fc.nat(12),
  size: fc.nat(6),
  flip: fc.boolean(),
  inTransaction: fc.boolean(),
});

const EVERY_JOB = `
  SELECT id, 'waiting' AS state, tenant, type, meta FROM storejobs.scheduled
  UNION ALL SELECT id, 'waiting', tenant, type, meta FROM storejobs.ready
  UNION ALL SELECT id, CASE WHEN key_unchecked THEN 'returning' ELSE 'waiting' END, tenant, type, meta FROM storejobs.awaiting
  UNION ALL SELECT id, 'processing', tenant, type, meta FROM storejobs.running
  UNION ALL SELECT id, state, tenant, type, meta FROM storejobs.history`;

/** In one snapshot: every acknowledged job is in exactly one place, and no key has two waiting jobs. */
async function checkSnapshot(sql, model) {
  const acknowledged = [...model.jobs.keys()];
  const rows = await sql(EVERY_JOB);
  const states = new Map(rows.map(({ id, state }) => [id, state]));
  assert.equal(states.size, rows.length, 'A job is in two states');
  assert.deepEqual(
    acknowledged.filter((id) => !states.has(id)),
    [],
    'Jobs are lost',
  );
  const keys = rows
    .filter(({ state, meta }) => state === 'waiting' && meta?.key)
    .map(({ tenant, type, meta }) => `${tenant} ${type} ${meta.key}`);
  assert.equal(new Set(keys).size, keys.length, 'Two jobs wait under one key');
  return states;
}

async function perform(platform, model, step) {
  const { act, store, runIf, flip, delayMs, priority } = step;
  const { jobs } = platform.forTenant(store);
  const recent = (map) => [...map].filter(([, each]) => each.store === store).at(-1 - step.back)?.[0];
  const [jobId, batchId] = [recent(model.jobs), recent(model.batches)];
  const write = (call) =>
    step.inTransaction ? platform.knex.transaction((transaction) => call({ transaction })) : call({});
  const note = (id) => model.jobs.set(id, model.jobs.get(id) ?? { store });
  const type = model.types[step.type];
  const parent = flip ? jobId && { after: jobId, runIf } : batchId && { afterBatch: batchId, runIf };
  const data = { ms: `${step.ms}`, failures: `${step.failures}` };
  const needs = parent && runIf === 'succeeded' ? { needs: parent.after ?? parent.afterBatch } : {};

  if (act === 'schedule' && step.key) {
    const onDuplicate = flip ? 'replace' : 'keep';
    note(
      await write((options) =>
        jobs.schedule(type, data, { ...options, delayMs, priority, key: step.key, onDuplicate }),
      ),
    );
  } else if (act === 'schedule' || act === 'continue') {
    const order = step.orderKey && { orderKey: step.orderKey };
    const [link, needed] = act === 'continue' ? [parent, needs] : [];
    note(
      await write((options) =>
        jobs.schedule(
          type,
          { ...data, ...order, ...needed },
          { ...options, ...order, ...link, delayMs, priority },
        ),
      ),
    );
  } else if (act === 'batch') {
    let members;
    const [link, needed] = step.back % 2 ? [parent, needs] : [];
    const fill = async (batch) =>
      (members = await batch.scheduleMany(
        type,
        times(step.size, (n) => ({ ...data, ...needed, ...(n > 0 && { failures: '0' }) })),
      ));
    model.batches.set(await write((options) => jobs.batch(fill, { ...options, ...link })), {
      store,
      members,
    });
    members.forEach(note);
  } else if (act === 'cancel' && jobId) {
    if (await jobs.cancel(jobId))
      Object.assign(model.jobs.get(jobId), { mayBeCancelled: true, mustBeCancelled: true });
  } else if (act === 'retry' && jobId) {
    model.jobs.get(jobId).mustBeCancelled = false;
    await jobs.retry(jobId).catch((error) => assert.match(error.code, /order_passed|parent_gone/));
  } else if (act === 'changeBatch' && batchId) {
    if (step.size > 1) await jobs.retryBatch(batchId);
    else if (await jobs.cancelBatch(batchId))
      for (const id of model.batches.get(batchId).members) model.jobs.get(id).mayBeCancelled = true;
  }
}

/** The only jobs that may wait for ever are those behind a failure, and they say so. Cancelling those frees all. */
async function runToTheEnd(platform, sql, model) {
  const allEnded = async () => {
    const states = await checkSnapshot(sql, model);
    const unfinished = [...model.jobs].filter(
      ([id]) => !['succeeded', 'failed', 'cancelled'].includes(states.get(id)),
    );
    for (const [id, job] of unfinished) {
      const { jobs } = platform.forTenant(job.store);
      if ((await jobs.whyWaiting(id))?.parentState === 'failed' && (await jobs.cancel(id)))
        job.mayBeCancelled = true;
    }
    // An empty batch behind a failure has no job to cancel.
    for (const { id, parent } of await sql(
      'SELECT id, parent FROM storejobs.batches WHERE total = 0 AND finished_at IS NULL',
    )) {
      const { jobs } = platform.forTenant(model.batches.get(id).store);
      if (parent && ((await jobs.get(parent)) ?? (await jobs.getBatch(parent))).state === 'failed')
        await jobs.cancelBatch(id);
    }
    return unfinished.length === 0;
  };
  await until(allEnded, { what: 'every job to end', timeoutMs: 40_000 });
  await followedUp(sql);
}

async function checkOutcomes(platform, model) {
  const states = new Map();
  for (const [id, { store, mayBeCancelled, mustBeCancelled }] of model.jobs) {
    const job = await platform.forTenant(store).jobs.get(id);
    states.set(id, job.state);
    if (mustBeCancelled) assert.equal(job.state, 'cancelled', `Job ${id} was cancelled`);
    if (job.state === 'cancelled' && !mayBeCancelled)
      assert.match(job.error, /was waiting for|has taken its key/);
    if (job.state === 'failed') assert.equal(job.data.failures, '2', `Job ${id} had no reason to fail`);
    if (job.state === 'succeeded') assert.ok(model.successesOf(id) > 0, `Job ${id} never ran`);
    const wasCutShort = mayBeCancelled || job.errors.some(({ code }) => code === 'job_interrupted');
    if (!wasCutShort) assert.ok(model.successesOf(id) <= 1, `Job ${id} succeeded twice`);
  }
  for (const [id, { store, members }] of model.batches) {
    const batch = await platform.forTenant(store).jobs.getBatch(id);
    for (const state of ['succeeded', 'failed', 'cancelled']) {
      assert.equal(
        batch[state],
        members.filter((member) => states.get(member) === state).length,
        `Batch ${id}: ${state}`,
      );
    }
  }
  assert.deepEqual(new Set(states.values()), new Set(['succeeded', 'failed', 'cancelled']));
}

describe('a random mix of calls and worker deaths', () => {
  const open = usePlatforms();
  const workers = [];
  afterEach(() => Promise.all(workers.splice(0).map(({ proxy }) => proxy.close())));

  for (const seed of SEEDS) {
    it(`loses no job, leaves none stuck or in two states, and passes no limit (seed ${seed})`, async function () {
      this.timeout(90_000);
      const model = new Model();
      const { platform, database, sql } = await open({ plugins: model.types });
      await platform.tenants.update('acme', { maxConcurrency: STORE_CAP });

      let hired = 0;
      async function hire() {
        const worker = { name: `worker ${(hired += 1)}`, isDead: false, proxy: await startProxy(database) };
        const start = { concurrency: 5, name: worker.name };
        const opened = await open({
          database: worker.proxy.url,
          plugins: model.pluginsFor(worker),
          pollIntervalMs: 50,
          start,
        });
        workers.push({ ...opened, ...worker, die: () => (worker.isDead = true) });
      }
      /** To the database this is a death: the worker's connections end mid-statement, and it never comes back. */
      async function killOldest() {
        const worker = workers.shift();
        worker.die();
        await worker.proxy.close();
        void worker.platform.stop({ timeoutMs: 0 });
        await sql("UPDATE storejobs.nodes SET timeout = '-1 h' WHERE name = ?", [worker.name]);
        await sql('SELECT storejobs.retire_node(id, true) FROM storejobs.nodes WHERE name = ?', [
          worker.name,
        ]);
        await hire();
      }

      await hire();
      await hire();
      for (const [index, each] of fc.sample(step, { seed, numRuns: STEPS, unbiased: true }).entries()) {
        await perform(platform, model, each);
        if (index % 10 === 0) await Promise.all([checkSnapshot(sql, model), sleep(each.ms)]);
        if (index % (STEPS / DEATHS) === 100) await killOldest();
      }
      await runToTheEnd(platform, sql, model);
      assert.deepEqual(model.violations, []);
      await checkOutcomes(platform, model);
      await Promise.all(workers.map((worker) => worker.platform.stop()));
    });
  }
});
