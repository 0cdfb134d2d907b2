import { randomUUID } from 'node:crypto';
import { CORE } from '../../platform/host/platform.js';
import { createPlatform, JobContext, JobSchedule } from '../../platform/index.js';
import { LookupIndexer } from '../../platform/maintenance/lookup-indexer.js';
import { rollUpRuns } from '../../platform/maintenance/summaries.js';
import { checkEveryStore } from '../../platform/monitoring/health-watch.js';
import { surveyLoads } from '../../platform/monitoring/store-loads.js';
import { secondsFor, sql, times } from './tools.js';

export const STORES = 10_000;
/** `npm run bench:admin -- 100000` makes a quick trial with that many finished jobs. */
export const FINISHED = Number(process.argv[2] ?? 5_000_000);
export const WAITING = FINISHED / 5;

/** Every tenth row is the first store's, so that its rows lie all over the tables. */
const TENANT = `CASE WHEN n % 10 = 0 THEN 1 ELSE 2 + (n / 10 * 9 + n % 10) % ${STORES - 1} END`;
const DATA = `'{"orderId":"SO-' || 1000000 + n || '","email":"shopper' || n % 9973 || '@example.com","token":"t' || n || '"}'`;
const TYPE = '1 + n / 10 % 7';
/** One job in 49 has failed. */
const FAILED = 'n / 10 % 49 = 0';
const ERROR = `'The supplier answered 503 for order SO-' || 1000000 + n`;

const STATEMENTS = [
  `INSERT INTO tenants (id, name, time_zone)
   SELECT 'store-' || n, 'Store ' || n, 'Europe/Istanbul' FROM generate_series(1, ${STORES}) n`,
  `DO $$ DECLARE day timestamptz; BEGIN
     FOR day IN SELECT date_trunc('day', now()) - n * interval '1 day' FROM generate_series(0, 7) n LOOP
       EXECUTE format('CREATE TABLE %I PARTITION OF history_succeeded FOR VALUES FROM (%L) TO (%L)',
         'history_succeeded_' || to_char(day, 'YYYYMMDD'), day, day + interval '1 day');
     END LOOP;
   END $$`,
  `INSERT INTO history
   SELECT n, at, at, ${TENANT}, ${TYPE}, 1, 0, ${DATA}, NULL,
          CASE WHEN ${FAILED} THEN 'failed' ELSE 'succeeded' END, at, at, NULL, CASE WHEN ${FAILED} THEN ${ERROR} END
   FROM (
     SELECT n, now() - interval '7 days' * (1 - n::float8 / ${FINISHED}) AS at
     FROM (SELECT generate_series(1, ${FINISHED}) AS n) numbers
   ) job`,
  `INSERT INTO attempt_errors (tenant, job, attempt, at, error)
   SELECT tenant, id, 1, finished_at, json_build_object('name', 'Error', 'message', error) FROM history_failed`,
  `INSERT INTO job_logs (tenant, job, attempt, at, message)
   SELECT tenant, id, 1, finished_at, 'Copied to buyer' || id || '@example.org' FROM history WHERE id / 10 % 5 = 0`,
  `INSERT INTO ready SELECT n, now(), now(), ${TENANT}, ${TYPE}, 0, 0, ${DATA}
   FROM generate_series(${FINISHED + 1}, ${FINISHED + WAITING / 2}) n`,
  `INSERT INTO scheduled SELECT n, now(), now() + interval '1 day', ${TENANT}, ${TYPE}, 0, 0, ${DATA}
   FROM generate_series(${FINISHED + WAITING / 2 + 1}, ${FINISHED + WAITING}) n`,
  `SELECT setval('job_ids', ${FINISHED + WAITING})`,
  `INSERT INTO event_log (tenant, job, event_type, category, message)
   SELECT ${TENANT}, n, 'Information', 'Orders', 'Sent the receipt for SO-' || 1000000 + n FROM generate_series(1, 500000) n`,
  `INSERT INTO audit_trail (tenant, actor, action, subject, after)
   SELECT ${TENANT}, 'owner', 'job.retry', 'Job #' || n, '{"jobs":1}' FROM generate_series(1, 20000) n`,
  `UPDATE roll_up SET until = now() - interval '7 days'`,
];

const plugin = (name, more) => ({ jobTypeId: randomUUID(), name, description: name, execute() {}, ...more });

/** Fills an empty database with a week of a large platform's jobs, and rolls them up as job servers would have. */
export async function seedPlatform(url) {
  const queued = times(7, (n) =>
    plugin(`Job ${n}`, { secretFields: ['token'], subscriptions: [{ topic: `order.${n}` }] }),
  );
  const recurring = times(5, (n) =>
    plugin(`Recurring ${n}`, {
      defaultSchedule: JobSchedule.daily(`0${n}:00`),
      supportedContext: JobContext.Service,
    }),
  );
  await (await createPlatform({ database: url, plugins: queued })).stop();
  await sql(url, `SET search_path = storejobs; SET timezone = 'UTC'; ${STATEMENTS.join(';\n')}`);

  // The lookup fields come after the jobs, as in an upgrade.
  const withLookups = queued.map((each) => ({ ...each, lookupFields: ['orderId', 'email'] }));
  const platform = await createPlatform({ database: url, plugins: [...withLookups, ...recurring] });
  const { jobs, events } = platform.forTenant('store-1');
  for (const size of [...times(60, () => 10), 10_000]) {
    await jobs.batch((batch) =>
      batch.scheduleMany(
        queued[0],
        times(size, (n) => ({ row: String(n) })),
      ),
    );
  }
  await Promise.all(times(1000, (n) => events.publish('order.1', { orderId: `EV-${n}` })));
  await sql(url, 'VACUUM ANALYZE');
  const indexer = new LookupIndexer(
    platform[CORE].database.share({ kind: 'background', connections: 1, timeoutMs: 600_000 }),
  );
  const isWaiting = async () => (await sql(url, 'SELECT FROM storejobs.lookup_changes')).length > 0;
  const seconds = await secondsFor(async () => {
    while ((await indexer.step()) || (await isWaiting()));
  });
  console.log(`Indexed two lookup fields of every job in ${seconds.toFixed(0)} s, without rests.`);
  while (await platform[CORE].database.call(rollUpRuns, { every: 0 }));
  await surveyLoads(platform[CORE].database, 0);
  await checkEveryStore(platform[CORE].database);
  await platform.stop();
  await sql(
    url,
    'VACUUM ANALYZE storejobs.job_lookups, storejobs.lookup_backlog, storejobs.concerns, storejobs.run_counts, storejobs.last_successes, storejobs.store_loads',
  );
}
