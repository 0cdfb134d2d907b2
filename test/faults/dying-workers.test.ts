import assert from 'node:assert/strict';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { databaseWithClock, HEARTBEAT_TIMEOUT_MS, passHeartbeatThirds } from '../support/database-clock.js';
import { useNodeProcesses } from '../support/node-process.js';
import { inState, times, usePlatforms } from '../support/platform.js';
import { SCRIPTED } from '../support/scripted-job.js';
import { until } from '../support/until.js';

const plugins = new URL('../support/scripted-job.ts', import.meta.url);
const starts = (node) => node.events.filter(({ event }) => event === 'start');

describe('workers that die or stall', () => {
  const open = usePlatforms();
  const startNode = useNodeProcesses();
  let folder;
  beforeEach(async () => (folder = await mkdtemp(join(tmpdir(), 'storejobs-gate-'))));
  afterEach(() => rm(folder, { recursive: true }));

  /** A gate for a job in another process, which looks for the file. */
  function fileGate() {
    const file = join(folder, 'open');
    return { file, open: () => writeFile(file, '') };
  }

  /** A database with a clock, and a node in this process that runs no job but takes back those of the dead. */
  async function openWatched() {
    const { database, clock } = await databaseWithClock();
    const options = { database, heartbeatTimeoutMs: HEARTBEAT_TIMEOUT_MS };
    const { platform, jobs, sql } = await open({ ...options, start: { name: 'watcher' } });
    await platform.tenants.add({ id: 'acme' });
    return {
      jobs,
      sql,
      knex: platform.knex,
      startWorker: (name, more = {}) =>
        startNode({ ...options, plugins, ...more, start: { name, ...more.start } }),
      /** Lets thirds of the heartbeat timeout pass, in which the watcher and the named workers beat. */
      pass: (thirds, ...names) => passHeartbeatThirds({ database, clock }, thirds, ['watcher', ...names]),
    };
  }

  it("run a killed worker's job elsewhere once its timeout has passed, with no attempt lost", async () => {
    const { jobs, startWorker, pass } = await openWatched();
    const first = await startWorker('first');
    const id = await jobs.schedule(SCRIPTED, { act: 'hang' });
    await first.reported({ event: 'start' });
    const second = await startWorker('second', { params: { hangs: false } });

    await first.kill();
    await pass(3, 'second');
    assert.deepEqual((await jobs.get(id)).errors, []);
    await pass(1, 'second');
    const done = await inState(jobs, id, 'succeeded');
    assert.deepEqual([done.result, done.attempts], [second.child.pid, 1]);
    assert.deepEqual(
      done.errors.map(({ code }) => code),
      ['job_interrupted'],
    );
  });

  it('run a job once although it blocks the event loop for several timeouts', async () => {
    const { jobs, startWorker, pass } = await openWatched();
    const blocked = await startWorker('blocked');
    const gate = fileGate();
    const id = await jobs.schedule(SCRIPTED, { act: 'block', until: gate.file });
    await blocked.reported({ event: 'start' });

    await pass(9, 'blocked');
    await gate.open();
    const done = await inState(jobs, id, 'succeeded');
    assert.deepEqual([starts(blocked).length, done.errors], [1, []]);
  });

  it('do so too where only a stream function reaches the database, and still notice a kill', async () => {
    const { jobs, sql, startWorker, pass } = await openWatched();
    const blocked = await startWorker('blocked', { viaStream: true });
    const id = await jobs.schedule(SCRIPTED, { act: 'block', until: fileGate().file });
    await blocked.reported({ event: 'start' });
    await pass(9);
    assert.deepEqual((await jobs.get(id)).errors, []);

    await blocked.kill();
    const leases = `
      SELECT FROM pg_locks JOIN pg_stat_activity USING (pid)
      WHERE datname = current_database() AND locktype = 'advisory' AND classid = storejobs.lease_lock()::oid`;
    await until(async () => (await sql(leases)).length === 0);
    await pass(4);
    assert.equal((await inState(jobs, id, 'enqueued')).errors[0].code, 'job_interrupted');
  });

  it('let a worker that was presumed dead change nothing, abort its jobs and take it back in', async () => {
    const { jobs, startWorker, pass } = await openWatched();
    const frozen = await startWorker('frozen');
    const gate = fileGate();
    const ids = await jobs.scheduleMany(SCRIPTED, [{ act: 'hang' }, { act: 'wait', until: gate.file }]);
    await until(() => starts(frozen).length === 2);
    frozen.child.kill('SIGSTOP');

    const other = await startWorker('other', { params: { hangs: false } });
    await pass(4, 'other');
    const done = await Promise.all(ids.map((id) => inState(jobs, id, 'succeeded')));
    assert.equal(await other.stop(), 0);
    await gate.open();
    frozen.child.kill('SIGCONT');
    await frozen.reported({ event: 'abort', jobId: ids[0], code: 'job_interrupted' });
    await frozen.reported({ event: 'end', jobId: ids[1] });

    assert.equal((await inState(jobs, await jobs.schedule(SCRIPTED), 'succeeded')).result, frozen.child.pid);
    assert.deepEqual(await Promise.all(ids.map((id) => jobs.get(id))), done);
  });

  it('do not start a job whose claim was answered while they were frozen, and that has run elsewhere', async () => {
    const { jobs, knex, sql, startWorker } = await openWatched();
    const heartbeatTimeoutMs = 3000;
    const frozen = await startWorker('frozen', { heartbeatTimeoutMs });
    const blocker = await knex.transaction();
    await blocker.raw('LOCK storejobs.running IN SHARE MODE');
    const id = await jobs.schedule(SCRIPTED);
    const waiting = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation' AND query ~ 'storejobs.claim_'`;
    await until(async () => (await sql(waiting)).length > 0);
    frozen.child.kill('SIGSTOP');
    const thawsAt = performance.now() + heartbeatTimeoutMs / 2;
    await blocker.rollback();
    await inState(jobs, id, 'processing');

    await sql("UPDATE storejobs.nodes SET beat_at = beat_at - interval '1 hour' WHERE name = 'frozen'");
    await sql("SELECT storejobs.retire_node(id, true) FROM storejobs.nodes WHERE name = 'frozen'");
    const other = await startWorker('other');
    await inState(jobs, id, 'succeeded', 6000);
    assert.equal(await other.stop(), 0);
    await until(() => performance.now() > thawsAt);
    frozen.child.kill('SIGCONT');
    const next = await jobs.schedule(SCRIPTED);
    await frozen.reported({ event: 'end', jobId: next });
    assert.deepEqual(
      starts(frozen).map(({ jobId }) => jobId),
      [next],
    );
  });

  it('fail a job that kills its process every time, and let those that shared the process succeed', async function () {
    this.timeout(90_000);
    const { jobs, startWorker, pass } = await openWatched();
    // Three jobs are in the middle of their work at the first two crashes, which makes them suspects too.
    const startAfter = (crashes) =>
      startWorker('worker', {
        retry: { maxAttempts: 1 },
        start: { concurrency: 8 },
        params: { hangs: crashes < 2 },
      });
    let node = await startAfter(0);
    // Quick jobs come first, so that the node prefetches those that follow.
    await inState(jobs, (await jobs.scheduleMany(SCRIPTED, times(50))).at(-1), 'succeeded');
    const innocent = times(40, (n) => (n < 3 ? { act: 'hang' } : {}));
    const ids = await jobs.scheduleMany(SCRIPTED, innocent.toSpliced(5, 0, { act: 'crash' }));
    const [poison] = ids.splice(5, 1);

    for (let crashes = 1; crashes <= 5; crashes += 1) {
      await until(node.hasExited, { what: `crash ${crashes}` });
      await pass(4);
      await inState(jobs, poison, crashes < 5 ? 'enqueued' : 'failed');
      node = await startAfter(crashes);
    }
    assert.match((await jobs.get(poison)).error, /died 5 times/);
    for (const id of ids) assert.equal((await inState(jobs, id, 'succeeded')).attempts, 1);
  });
});
