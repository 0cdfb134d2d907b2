import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ID, pluginsThat } from '../../upgrade/0.1.0/plugins.js';
import { restoreDump } from '../../upgrade/0.1.0/restore.js';
import { ADDING, compile, deriveBuild } from '../../upgrade/builds.js';
import { storejobs } from '../product.js';
import { secondsFor, settleDatabase, sleep, sql } from '../tools.js';

const STORES = 1000;
/** For each 100 jobs of history, one waits for its time and one for a slot. */
const WAITING_SHARE = 0.01;
/** Above the ids of the dump's own jobs. */
const FIRST_ID = 1000;

/** Adds a week of history, and waiting jobs, to 0.1.0's tables. One job in 50 has failed, and one in 10 has a key. */
function seeding(finished) {
  const waiting = finished * WAITING_SHARE;
  const job = (at, runAt) => `
    ${FIRST_ID} + n, ${at}, ${runAt}, 100 + n % ${STORES}, (SELECT no FROM job_types WHERE id = '${ID.stock}')`;
  const data = `'{"orderId":"SO-' || 1000000 + n || '","email":"shopper' || n % 9973 || '@example.com"}'`;
  const meta = `CASE WHEN n % 10 = 0 THEN jsonb_build_object('key', 'order-' || n) END`;
  return `
    SET search_path = storejobs; SET timezone = 'UTC';
    INSERT INTO tenants (no, id, name, time_zone)
    SELECT 100 + n, 'store-' || n, 'Store ' || n, 'Europe/Istanbul' FROM generate_series(0, ${STORES - 1}) n;
    SELECT setval(pg_get_serial_sequence('tenants', 'no'), ${100 + STORES});

    DELETE FROM history_succeeded_other;
    DO $$ DECLARE day timestamptz; BEGIN
      FOR day IN SELECT date_trunc('day', now()) - n * interval '1 day' FROM generate_series(0, 7) n LOOP
        EXECUTE format('CREATE TABLE IF NOT EXISTS %I PARTITION OF history_succeeded FOR VALUES FROM (%L) TO (%L)',
          'history_succeeded_' || to_char(day, 'YYYYMMDD'), day, day + interval '1 day');
      END LOOP;
    END $$;

    INSERT INTO history
    SELECT ${job('at', 'at')}, 1, 0, ${data}, ${meta},
           CASE WHEN failed THEN 'failed' ELSE 'succeeded' END, at, at, NULL, CASE WHEN failed THEN 'Refused' END
    FROM (
      SELECT n, now() - interval '7 days' * (1 - n::float8 / ${finished}) AS at, n % 50 = 1 AS failed
      FROM (SELECT generate_series(1, ${finished}) AS n) numbers
    ) job;
    INSERT INTO attempt_errors (tenant, job, attempt, at, error)
    SELECT tenant, id, 1, finished_at, json_build_object('name', 'Error', 'message', error)
    FROM history_failed WHERE id > ${FIRST_ID};

    INSERT INTO ready SELECT ${job('now()', 'now()')}, 0, 0, ${data}, ${meta}
    FROM generate_series(${finished + 1}, ${finished + waiting}) n;
    INSERT INTO scheduled SELECT ${job('now()', "now() + interval '1 day'")}, 0, 0, ${data}, ${meta}
    FROM generate_series(${finished + waiting + 1}, ${finished + 2 * waiting}) n;
    INSERT INTO job_keys (tenant, type, key, job, priority, used_at)
    SELECT tenant, type, meta ->> 'key', id, priority, created_at
    FROM (
      SELECT tenant, type, meta, id, priority, created_at FROM history
      UNION ALL SELECT tenant, type, meta, id, priority, created_at FROM ready
      UNION ALL SELECT tenant, type, meta, id, priority, created_at FROM scheduled
    ) job
    WHERE id > ${FIRST_ID} AND meta IS NOT NULL;

    SELECT setval('job_ids', ${FIRST_ID + finished + 2 * waiting});
    UPDATE roll_up SET until = now()`;
}

/** The package as a later release that only adds to the tables. */
async function importNextRelease(folder) {
  await compile(join(folder, 'compiled'));
  await deriveBuild(join(folder, 'compiled'), join(folder, 'next'), { migrations: [ADDING] });
  return import(pathToFileURL(join(folder, 'next/dist/platform/index.js')).href);
}

/** Makes one call after another for as long as `work` takes, and gives the longest in milliseconds. */
async function longestCallDuring(work, call) {
  let isOver = false;
  let longest = 0;
  async function keepCalling() {
    while (!isOver) longest = Math.max(longest, await secondsFor(call));
  }
  await Promise.all([keepCalling(), work().finally(() => (isOver = true))]);
  return longest * 1000;
}

async function timeUpgrades(url, finished) {
  const folder = await mkdtemp(join(tmpdir(), 'storejobs-bench-'));
  try {
    const next = await importNextRelease(folder);
    await restoreDump(url);
    await sql(url, seeding(finished));
    await settleDatabase(url);
    const logger = { debug() {}, info() {}, warn() {}, error: console.error };
    const options = { database: url, plugins: pluginsThat(() => {}), logger };

    let platform;
    const schedule = () => platform.forTenant('store-0').jobs.schedule(ID.stock, { orderId: '1' });
    const untilScheduled = await secondsFor(async () => {
      platform = await storejobs.createPlatform(options);
      await schedule();
    });

    await platform.start();
    const usual = await longestCallDuring(() => sleep(2000), schedule);
    const migrating = await longestCallDuring(() => next.createPlatform(options), schedule);
    return {
      's from migrating 0.1.0 to the first job scheduled': untilScheduled,
      'ms for the longest call during a migration that adds': migrating,
      'ms for the longest in the 2 s before it': usual,
    };
  } finally {
    await rm(folder, { recursive: true });
  }
}

export const upgrade = [50_000, 5_000_000].map((finished) => ({
  name: `upgrade-${finished}`,
  title:
    `a database of 0.1.0 with ${finished.toLocaleString('en')} jobs of history ` +
    `and ${(2 * finished * WAITING_SHARE).toLocaleString('en')} waiting`,
  run: (url) => timeUpgrades(url, finished),
}));
