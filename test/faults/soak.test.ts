import assert from 'node:assert/strict';
import { needsPgBouncer } from '../support/pgbouncer.js';
import { until } from '../support/until.js';
import { check, RULE_NAMES } from './soak/checker.js';
import { LIMITED, RECURRING, TRANSACTIONAL } from './soak/jobs.js';
import { KINDS } from './soak/load.js';
import { shortSoak } from './soak/short-soak.js';

const FAULTS = [
  'killWorker',
  'killScheduler',
  'freezeBriefly',
  'freezePastTimeout',
  'silenceConnections',
  'terminateBackends',
  'terminateBackends',
  'setClockWrong',
  'restartPostgres',
  'failOver',
  'deploy',
];

/** Runs the load through the faults and to its end, and asserts that nothing is wrong. */
async function survive(soak, faults) {
  soak.load.start(400);
  await soak.faults.injectAll(faults, 2500);
  await until(() => KINDS.every((kind) => soak.load.counts[kind] > 0), { timeoutMs: 60_000 });
  assert.deepEqual(await soak.drain(60_000), []);
  const { broken, problems, totals } = await soak.verdict();
  assert.deepEqual({ broken, problems }, { broken: {}, problems: [] });
  for (const [name, total] of Object.entries(totals))
    assert.ok(total > 0 || name === 'cancelled', `No ${name}`);
}

const ofType = (id) => `type = (SELECT no FROM job_types WHERE id = '${id}')`;
const LATER = `result = json_build_array((result::json ->> 0)::bigint, (result::json ->> 1)::bigint + 1e6)`;
const copyOf = (where) => `
  INSERT INTO history
  SELECT -id, created_at, run_at, tenant, type, attempts, priority, data, meta, state, started_at, finished_at, result
  FROM history WHERE ${where}`;

/** For each of the checker's rules, something that breaks it. */
const DAMAGE = {
  lost: "DELETE FROM history WHERE state = 'failed'",
  stuck: 'UPDATE batches SET finished_at = NULL',
  'ended twice': "INSERT INTO history SELECT * FROM history WHERE state = 'failed'",
  'made twice': copyOf("meta ? 'after'"),
  'not what was scheduled': `UPDATE history SET data = '{"token": "older"}' WHERE meta ? 'key'`,
  'wrong outcome': "UPDATE history SET state = 'failed' WHERE meta ? 'order'",
  'attempts miscounted': "UPDATE history SET attempts = attempts + 1 WHERE meta ? 'order'",
  'settled by a run that had lost it': "UPDATE history SET started_at = now() WHERE meta ? 'order'",
  'started early': "UPDATE history SET created_at = now() WHERE data LIKE '%delayMs%'",
  'effect not once': 'INSERT INTO public.effects SELECT * FROM public.effects LIMIT 1',
  'child of a transaction missing': `UPDATE history SET data = '{"token": "other"}' WHERE ${ofType(TRANSACTIONAL)}`,
  'continuation before its parent': `UPDATE history SET ${LATER} WHERE meta ? 'batch'`,
  'batch miscounted': 'UPDATE batches SET succeeded = succeeded + 1',
  'out of order': `UPDATE history SET ${LATER} WHERE meta ? 'order'`,
  'limit passed': `UPDATE history SET ${LATER} WHERE ${ofType(LIMITED)}`,
  'file wrong or missing': "DELETE FROM job_files WHERE name = 'copy'",
  'finished step repeated':
    "INSERT INTO step_runs SELECT 0, job, name, now() FROM job_steps WHERE name = 'reserve'",
  'event missed': "UPDATE job_steps SET data = NULL WHERE kind = 'event'",
  'undo skipped or out of turn': "DELETE FROM step_runs WHERE name = 'undo reserve'",
  'occurrence made twice': copyOf(ofType(RECURRING)),
  'occurrence skipped unseen': `
    UPDATE schedules SET skips = 0;
    UPDATE history SET run_at = run_at - id * interval '1 h' WHERE ${ofType(RECURRING)}`,
};

describe('a short soak', function () {
  this.timeout(300_000);

  describe('on direct connections', () => {
    const soak = shortSoak();

    it('loses nothing, does nothing twice and leaves nothing stuck, through every kind of fault', async () => {
      await soak.start({ seed: 1, workers: 2, schedulers: 1, hasStandby: true });
      await survive(soak, FAULTS);
    });

    it('leaves a record in which the checker finds each kind of damage', async () => {
      for (const rule of RULE_NAMES) {
        const { broken } = await check(soak.servers.url, soak.load.acknowledged, {
          damage: `SET LOCAL search_path = storejobs, public; ${DAMAGE[rule] ?? assert.fail(`Nothing breaks "${rule}"`)}`,
          rules: [rule],
        });
        assert.deepEqual(Object.keys(broken), [rule]);
      }
    });
  });

  describe('behind PgBouncer in transaction mode', () => {
    needsPgBouncer();
    const soak = shortSoak();

    it('does the same', async () => {
      await soak.start({ seed: 2, workers: 2, pooled: 'all', hasStandby: true });
      await survive(
        soak,
        FAULTS.filter((name) => name !== 'killScheduler' && name !== 'deploy'),
      );
    });
  });
});
