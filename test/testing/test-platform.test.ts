import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { JobContext, JobSchedule, NonRetryableError, RetryLaterError } from 'storejobs';
import { aborted, defineJob, defineRecurring, gate, rejectsWith, times } from '../support/platform.js';
import { DAY, HOUR, MINUTE, useTestPlatforms } from '../support/test-kit.js';

const START = '2024-03-30T12:00:00.000Z';
const statesOf = (jobs) => jobs.map(({ state }) => state);
const startsOf = (jobs) => jobs.map(({ startedAt }) => startedAt.toISOString());

describe('a test platform', () => {
  const open = useTestPlatforms();

  it("keeps a job's files while its clock moves", async () => {
    const job = defineJob(({ files }) => files.write('copy', files.read('list')));
    const kit = await open({ plugins: [job] });
    const id = await kit.store.jobs.schedule(job, {}, { delayMs: DAY, files: { list: 'A1' } });
    await kit.advance(DAY);
    assert.equal(await text(kit.store.jobs.readFile(id, 'copy')), 'A1');
  });

  it('holds jobs until it is drained, and then says which ran and how', async () => {
    const job = defineJob(({ data }) => {
      if (data.fails) throw new NonRetryableError('Out of stock');
      return 'done';
    });
    const asked = defineJob();
    const kit = await open({ plugins: [job, asked], pollIntervalMs: 10 });
    const ids = await kit.store.jobs.scheduleMany(job, [{}, { fails: 'yes' }]);
    // A request is answered without a drain, which shows that the server has claimed since.
    await kit.store.jobs.request(asked);
    assert.deepEqual(statesOf(await Promise.all(ids.map((id) => kit.store.jobs.get(id)))), [
      'enqueued',
      'enqueued',
    ]);

    const ran = await kit.drain();
    assert.deepEqual(
      ran.map(({ id, state, result, error }) => [id, state, result, error]),
      [
        [ids[0], 'succeeded', 'done', undefined],
        [ids[1], 'failed', undefined, 'Out of stock'],
      ],
    );
    assert.deepEqual(await kit.findJobs({ job, state: 'failed' }), [ran[1]]);
    assert.equal(kit.logs.filter(({ message }) => message === 'A job failed').length, 1);
    assert.deepEqual(await kit.drain(), []);
  });

  it('drains events, batches, continuations, ordered jobs, requests and retries that are due', async () => {
    const leaf = defineJob(() => 21, { name: 'leaf' });
    const flaky = defineJob(({ attempt }) => assert.equal(attempt, 3), {
      name: 'flaky',
      retry: { delayMs: 0 },
    });
    const last = defineJob(async ({ jobs }) => 2 * (await jobs.request(leaf)), { name: 'last' });
    const fanOut = defineJob(
      async ({ jobs }) => {
        const afterBatch = await jobs.batch(async (batch) => {
          await batch.scheduleMany(leaf, times(3), { orderKey: 'line' });
          await batch.schedule(flaky);
        });
        await jobs.schedule(last, {}, { afterBatch });
      },
      { name: 'fan out', subscriptions: [{ topic: 'go' }] },
    );
    const kit = await open({ plugins: [leaf, flaky, last, fanOut] });
    await kit.store.events.publish('go');
    const ran = await kit.drain();
    assert.deepEqual(statesOf(ran), Array(7).fill('succeeded'));
    assert.equal(ran.find(({ name }) => name === 'last').result, 42);
  });

  it('drains the alert about a failed job too', async () => {
    const failing = defineJob(() => Promise.reject(new NonRetryableError('Down')));
    const pager = defineJob(({ data }) => data.error, {
      subscriptions: [{ exchange: 'storejobs', topic: 'job.failed' }],
    });
    const kit = await open({ plugins: [failing, pager] });
    await kit.store.jobs.schedule(failing);
    assert.equal((await kit.drain())[1].result, 'Down');
  });

  it('runs each job at its own millisecond, however the time is cut up', async () => {
    const job = defineJob();
    const kit = await open({ plugins: [job], now: START });
    const spans = fc.array(fc.oneof(fc.nat(3), fc.nat(400 * DAY)), { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(spans, spans, async (delays, steps) => {
      const from = kit.now().getTime();
      for (const delayMs of delays) await kit.store.jobs.schedule(job, {}, { delayMs });
      const starts = [];
      for (const step of [...steps, Math.max(...delays)]) {
        starts.push(...(await kit.advance(step)).map(({ startedAt }) => startedAt.getTime() - from));
        const due = delays.filter((delay) => from + delay <= kit.now().getTime());
        assert.deepEqual(
          starts,
          due.sort((a, b) => a - b),
        );
      }
    });
    await fc.assert(property, { seed: 7, numRuns: 15, endOnFailure: true });
  });

  it('takes a job through its backoff and a postponement', async () => {
    let runs = 0;
    const job = defineJob(
      () => {
        throw ++runs === 2 ? new RetryLaterError(DAY) : new Error('Down');
      },
      { retry: { maxAttempts: 3, delayMs: (attempt) => attempt * HOUR } },
    );
    const kit = await open({ plugins: [job], now: START });
    await kit.store.jobs.schedule(job);
    assert.deepEqual(statesOf(await kit.drain()), ['scheduled']);
    const [failed] = await kit.advance(7 * DAY);
    assert.deepEqual(
      failed.errors.map(({ at }) => (at - Date.parse(START)) / HOUR),
      [0, 25, 27],
    );
    assert.equal(failed.state, 'failed');
  });

  it("runs every occurrence in each store's zone, over a change of the clocks", async () => {
    const job = defineRecurring(JobSchedule.daily('07:00'));
    const tenants = [
      { id: 'berlin', timeZone: 'Europe/Berlin' },
      { id: 'tokyo', timeZone: 'Asia/Tokyo' },
    ];
    const kit = await open({ plugins: [job], tenants, now: '2024-03-30T00:00Z' });
    await kit.advanceTo('2024-04-01T07:00+02:00');
    assert.deepEqual(startsOf(await kit.findJobs({ tenantId: 'berlin' })), [
      '2024-03-30T06:00:00.000Z',
      '2024-03-31T05:00:00.000Z',
      '2024-04-01T05:00:00.000Z',
    ]);
    assert.deepEqual(startsOf(await kit.findJobs({ tenantId: 'tokyo' })), [
      '2024-03-30T22:00:00.000Z',
      '2024-03-31T22:00:00.000Z',
    ]);
  });

  it('can leap over an outage, and ends a pause by its own clock', async () => {
    const job = defineRecurring(JobSchedule.daily('07:00'));
    const kit = await open({ plugins: [job], now: START });
    const caughtUp = await kit.advance(3 * DAY, { outage: true });
    assert.deepEqual(startsOf(caughtUp), ['2024-04-02T12:00:00.000Z']);
    assert.equal((await kit.store.schedules.get(job)).lastSkipCause, 'missed');

    await kit.store.schedules.pause(job, { until: '2024-04-05T00:00Z' });
    assert.deepEqual(startsOf(await kit.advance(3 * DAY)), ['2024-04-05T07:00:00.000Z']);
  });

  it('runs in-process jobs by its clock too, and when they are triggered', async () => {
    const runs = [];
    const execute = ({ scheduledAt }) =>
      assert.ok(runs.push(scheduledAt.toISOString().slice(11, 16)) < 3, 'Third');
    const job = defineRecurring(JobSchedule.cron('0 * * * *'), execute, {
      supportedContext: JobContext.InProcess,
    });
    const kit = await open({ plugins: [job], now: START });
    await kit.advance(150 * MINUTE);
    assert.equal((await kit.platform.system.schedules.get(job)).lastState, 'succeeded');
    await kit.platform.system.schedules.trigger(job);
    await kit.drain();
    assert.deepEqual(runs, ['13:00', '14:00', '14:30']);
    assert.equal((await kit.platform.system.schedules.get(job)).lastError, 'Third');
  });

  it('leaves jobs that are held back, and runs them once a rate has eased or their store is resumed', async () => {
    const job = defineJob(undefined, { limits: { rate: { max: 2, perMs: HOUR } } });
    const kit = await open({ plugins: [job], tenants: [{ id: 'busy' }, { id: 'held' }] });
    await kit.platform.tenants.suspend('held');
    await kit.platform.forTenant('held').jobs.schedule(job);
    await kit.store.jobs.scheduleMany(job, times(5));
    assert.equal((await kit.drain()).length, 2);
    assert.equal((await kit.advance(59 * MINUTE)).length, 0);
    assert.equal((await kit.advance(2 * HOUR)).length, 3);
    await kit.platform.tenants.resume('held');
    assert.equal((await kit.drain())[0].tenantId, 'held');
  });

  it("answers the test's own request without a drain", async () => {
    const job = defineJob(({ data }) => data.name.toUpperCase());
    const kit = await open({ plugins: [job] });
    assert.equal(await kit.store.jobs.request(job, { name: 'tea' }), 'TEA');
  });

  it("moves now() in the host's SQL and defaults, for this platform alone", async () => {
    const job = defineJob(async ({ services, eventLog }) => {
      await services.knex.raw('INSERT INTO visits DEFAULT VALUES');
      await eventLog.write(services.now().toISOString());
    });
    async function services({ knex, now }) {
      await knex.raw('CREATE TABLE visits (at timestamptz DEFAULT now())');
      return { knex, now };
    }
    const [kit, other] = await Promise.all([
      open({ plugins: [job], services, now: START }),
      open({ now: START }),
    ]);
    await kit.knex.transaction((transaction) =>
      kit.store.jobs.schedule(job, {}, { transaction, delayMs: HOUR }),
    );
    await kit.advance(DAY);

    const at = new Date(Date.parse(START) + HOUR);
    assert.deepEqual(await kit.knex('visits'), [{ at }]);
    const [line] = await kit.store.eventLog.list();
    assert.deepEqual([line.at, line.message], [at, at.toISOString()]);
    assert.deepEqual((await other.knex.raw('SELECT now()')).rows, [{ now: new Date(START) }]);
  });

  it('waits for what a job does after it has completed in its transaction', async () => {
    let hasEnded = false;
    const job = defineJob(async ({ complete }) => {
      await kit.knex.transaction((transaction) => complete(transaction));
      await sleep(50);
      hasEnded = true;
    });
    const kit = await open({ plugins: [job] });
    await kit.store.jobs.schedule(job);
    await kit.drain();
    assert.equal(hasEnded, true);
  });

  it('lets a test cancel a running job, but not move time under it', async () => {
    const started = gate();
    const job = defineJob(({ signal }) => Promise.all([started.open(), aborted(signal)]));
    const kit = await open({ plugins: [job] });
    const id = await kit.store.jobs.schedule(job);
    const drained = kit.drain();
    await started.opened;
    await rejectsWith('invalid_option', kit.advance(HOUR), /Another drain or advance is under way/);
    await kit.store.jobs.cancel(id);
    assert.deepEqual(statesOf(await drained), ['cancelled']);
  });

  it('names the jobs that keep it from settling', async () => {
    const loop = defineJob(({ jobs }) => jobs.schedule(loop), {
      name: 'Loop',
    });
    const stuck = defineJob(({ signal }) => aborted(signal), { name: 'Stuck' });
    const kit = await open({ plugins: [loop, stuck], shutdownTimeoutMs: 0, now: START });
    const id = await kit.store.jobs.schedule(stuck);
    await kit.store.jobs.schedule(loop);

    // However slow the machine is, one of these calls sees both jobs under way.
    const causes = ['"Loop" has started', `"Stuck" is still running (job ${id})`];
    let error;
    for (let timeoutMs = 100; !causes.every((cause) => error?.message.includes(cause)); timeoutMs *= 2) {
      error = await kit.advance(HOUR, { timeoutMs }).catch((thrown) => thrown);
      assert.equal(error.code, 'not_settled');
    }
    assert.ok(error.message.includes(`The clock is at ${START}`), error.message);
  });

  it('refuses mistaken options, and time that runs backwards', async () => {
    await rejectsWith('invalid_config', open({ plugin: [] }), /no option 'plugin'/);
    await rejectsWith('invalid_config', open({ database: 'postgres://' }), /makes its own database/);
    await rejectsWith('invalid_option', open({ now: '2024-03-30 07:00' }), /with an offset/);
    const kit = await open({ now: START });
    await rejectsWith('invalid_option', kit.advance(-1), /"ms" must be/);
    await rejectsWith(
      'invalid_option',
      kit.advanceTo('2024-03-30T11:00Z'),
      /2024-03-30T12:00:00.000Z or later/,
    );
    await rejectsWith('invalid_option', kit.findJobs({ state: 'done' }), /one of scheduled/);
  });
});
