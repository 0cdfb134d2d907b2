import assert from 'node:assert/strict';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { JOB_STATES } from '../../platform/contract/job.js';
import { createPlatform } from '../../platform/index.js';
import { inState, memoryLogger, times } from '../support/platform.js';
import { runTool } from '../support/postgres-tools.js';
import { until } from '../support/until.js';
import { LIMIT, LIMITED, MAX_ATTEMPTS, PLAIN, STEPPED } from './soak/jobs.js';
import { KINDS } from './soak/load.js';
import { shortSoak } from './soak/short-soak.js';

/** Puts a job in each state, to stay there until it is restored. Gives their ids by state. */
async function jobInEachState(jobs) {
  const held = times(LIMIT + 1, () => ({ held: 'yes' }));
  const [processing, , enqueued] = await jobs.scheduleMany(LIMITED, held);
  const ids = {
    processing,
    enqueued,
    awaiting: await jobs.schedule(PLAIN, {}, { after: processing }),
    scheduled: await jobs.schedule(PLAIN, {}, { delayMs: 3_600_000 }),
    succeeded: await jobs.schedule(PLAIN),
    failed: await jobs.schedule(PLAIN, { failures: `${MAX_ATTEMPTS}` }),
    cancelled: await jobs.schedule(PLAIN, { cancelled: 'true' }, { delayMs: 3_600_000 }),
  };
  await jobs.cancel(ids.cancelled);
  for (const state of JOB_STATES) await inState(jobs, ids[state], state);
  return ids;
}

/** The events and cancellations that came after the dump are not in it, so the copy gets all of them again. */
async function answerSteppedJobs({ platform, stores }) {
  for (const store of stores) {
    const { jobs, events } = platform.forTenant(store);
    for (const { id, data } of (await jobs.list({ job: STEPPED, limit: 200 })).jobs) {
      await (data.cancelled ? jobs.cancel(id) : events.publish('parcel.dhl.sent', { token: data.token }));
    }
  }
}

describe('a pg_dump taken under load', function () {
  this.timeout(300_000);
  const [original, restored] = [shortSoak(), shortSoak()];
  let folder;
  before(async () => (folder = await mkdtemp(join(tmpdir(), 'storejobs-dump-'))));
  after(() => rm(folder, { recursive: true }));

  it('holds jobs in every state, and in a new cluster they all run to the end', async () => {
    const file = join(folder, 'dump');
    await original.start({ seed: 4, workers: 1, params: { holds: true } });
    const [store] = original.stores;
    const ids = await jobInEachState(original.platform.forTenant(store).jobs);
    original.load.start(1500);
    await until(() => KINDS.every((kind) => original.load.counts[kind] > 0), { timeoutMs: 60_000 });
    const acknowledged = [...original.load.acknowledged, ...Object.values(ids).map((id) => ({ id }))];
    await runTool('pg_dump', '--format=custom', `--file=${file}`, original.servers.url);
    await original.remove();

    async function restore(database) {
      await runTool('pg_restore', '--exit-on-error', `--dbname=${database}`, file);
      const platform = await createPlatform({ database, migrate: false, logger: memoryLogger() });
      try {
        const { jobs } = platform.forTenant(store);
        for (const state of JOB_STATES) assert.equal((await jobs.get(ids[state])).state, state);
        await jobs.retry(ids.scheduled);
      } finally {
        await platform.stop();
      }
    }
    await restored.start({ seed: 4, workers: 1, prepare: restore });
    await answerSteppedJobs(restored);
    assert.deepEqual(await restored.drain(60_000), []);
    const { broken, problems } = await restored.verdict(acknowledged);
    assert.deepEqual({ broken, problems }, { broken: {}, problems: [] });
  });
});
