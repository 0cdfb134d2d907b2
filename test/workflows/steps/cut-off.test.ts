import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { useNodeProcesses } from '../../support/node-process.js';
import { followedUp, inState, times, usePlatforms } from '../../support/platform.js';
import { until } from '../../support/until.js';
import { BUSY, busyJob, SHAPES } from './busy-job.js';

const EVERY_SHAPE = Object.keys(SHAPES).map((shape) => ({ shape }));
const quick = busyJob(async () => {});
const stuck = busyJob(() => sleep(60_000, undefined, { ref: false }));

/** Waits until this many jobs are parked, and none is about to run. */
async function allParked(sql, count) {
  await followedUp(sql);
  await until(async () => {
    const parked = await sql(`
      SELECT FROM (SELECT meta FROM storejobs.awaiting UNION ALL SELECT meta FROM storejobs.scheduled) j
      WHERE meta -> 'parked' IS NOT NULL`);
    return parked.length === count;
  });
}

describe('a job that is parked while it is busy outside a step', () => {
  const open = usePlatforms();
  const startNode = useNodeProcesses();

  it('is replayed each time that its node stops, unlike those that only wait', async () => {
    const { jobs, platform, database, sql } = await open({ plugins: [stuck], start: true });
    const busy = await jobs.scheduleMany(BUSY, EVERY_SHAPE);
    const waiting = await jobs.scheduleMany(BUSY, times(50));
    await allParked(sql, busy.length + waiting.length);
    await platform.stop();

    const replayed = [];
    const execute = (jobData) => (replayed.push(jobData.jobId), stuck.execute(jobData));
    const second = await open({ plugins: [{ ...stuck, execute }], database, start: true });
    await until(() => busy.every((id) => replayed.includes(id)));
    await allParked(second.sql, busy.length + waiting.length);
    await second.platform.stop();
    // V8 may hold on to a run or two for its own ends, as when it is optimising their code.
    assert.ok(replayed.length < busy.length + 5, `${replayed.length} jobs were replayed`);

    const third = await open({ plugins: [quick], database, start: true });
    for (const id of busy) assert.equal((await inState(third.jobs, id, 'succeeded')).attempts, 1);
  });

  it('is replayed when its node dies', async () => {
    const { jobs, platform, database, sql } = await open({ plugins: [quick] });
    const busy = await jobs.scheduleMany(BUSY, EVERY_SHAPE);
    const node = await startNode({ database, plugins: new URL('busy-job.ts', import.meta.url) });
    await allParked(sql, busy.length);
    await node.kill();
    await sql("UPDATE storejobs.nodes SET beat_at = now() - interval '1 h'");
    await sql('SELECT storejobs.retire_node(id, true) FROM storejobs.nodes');

    await platform.start();
    for (const id of busy) await inState(jobs, id, 'succeeded');
    const counted = await sql("SELECT DISTINCT attempts AS deaths FROM storejobs.job_steps WHERE name = ''");
    assert.deepEqual(counted, [{ deaths: 1 }]);
  });

  it('is replayed in the database that its store goes to', async () => {
    const [from, to] = [await open({ plugins: [stuck], start: true }), await open({ plugins: [quick] })];
    await from.platform.tenants.add({ id: 'mover' });
    const id = await from.platform.forTenant('mover').jobs.schedule(BUSY, { shape: 'in a race' });
    await allParked(from.sql, 1);
    await to.platform.tenants.import(from.platform.tenants.export('mover'));
    await to.platform.tenants.resume('mover');
    await to.platform.start();
    await inState(to.platform.forTenant('mover').jobs, id, 'succeeded');
  });
});
