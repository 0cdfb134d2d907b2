import assert from 'node:assert/strict';
import { DAY_MS, HOUR_MS, useSchedulingPlatforms } from '../schedules/passing-time.js';
import { plugins as tickingJob } from '../schedules/ticking-job.js';
import { useNodeProcesses } from '../support/node-process.js';
import { until } from '../support/until.js';

const plugins = new URL('../schedules/ticking-job.ts', import.meta.url);
const STORES = 60;

/**
 * Notes each job as a scheduler makes it. It also forgets each schedule's last job, since an occurrence would
 * rightly be skipped while the killed node's jobs are still going. And it lets the test hold schedulers up
 * in the middle of firing.
 */
const WATCH = `
  CREATE TABLE made (id bigint PRIMARY KEY, tenant int, run_at timestamptz, made_at timestamptz);
  CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO public.made VALUES (NEW.id, NEW.tenant, NEW.run_at, now()) ON CONFLICT DO NOTHING;
    RETURN NULL;
  END $$;
  CREATE TRIGGER note AFTER INSERT ON storejobs.ready FOR EACH ROW EXECUTE FUNCTION note();
  CREATE TRIGGER note AFTER INSERT ON storejobs.awaiting FOR EACH ROW EXECUTE FUNCTION note();
  CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    PERFORM pg_advisory_xact_lock_shared(1);
    NEW.last_job := NULL;
    RETURN NEW;
  END $$;
  CREATE TRIGGER fire BEFORE UPDATE ON storejobs.schedules FOR EACH ROW EXECUTE FUNCTION fire()`;

const HELD_UP = `
  SELECT application_name AS name, pid FROM pg_stat_activity
  WHERE datname = current_database() AND wait_event = 'advisory' AND query LIKE '%fire_schedules%'`;

describe('three scheduler processes', () => {
  const open = useSchedulingPlatforms();
  const startNode = useNodeProcesses();

  it('make exactly one job per occurrence, with wrong clocks and one killed as it fires', async function () {
    this.timeout(60_000);
    const { platform, database, sql, addStores } = await open({ plugins: tickingJob() });
    await addStores(STORES - 2);
    await sql('UPDATE storejobs.schedules SET due_at = NULL');
    await sql(WATCH);
    const nodes = await Promise.all(
      [0, HOUR_MS, -DAY_MS].map((clockErrorMs, n) => {
        const url = new URL(database);
        url.searchParams.set('application_name', String(n));
        return startNode({
          database: url.href,
          plugins,
          params: { clockErrorMs },
          pollIntervalMs: 50,
          heartbeatTimeoutMs: 1500,
        });
      }),
    );
    const from = Math.ceil(Date.now() / 1000) * 1000;
    const end = new Date(from + 4000);
    await sql('UPDATE storejobs.schedules SET due_at = ?, planned = true', [new Date(from)]);
    await until(async () => (await sql('SELECT FROM made')).length >= 2 * STORES);

    const holdUp = await platform.knex.transaction();
    await holdUp.raw('SELECT pg_advisory_xact_lock(1)');
    const firing = await until(async () => (await sql(HELD_UP))[0]);
    await nodes[firing.name].kill();
    await sql('SELECT pg_terminate_backend(?::int)', [firing.pid]);
    await holdUp.commit();

    await until(
      async () => (await sql('SELECT FROM storejobs.schedules WHERE due_at <= ?', [end])).length === 0,
    );
    const outcomes = `
      SELECT made.tenant, made.run_at AS at, made.made_at >= made.run_at AS "notEarly", state
      FROM made LEFT JOIN storejobs.history USING (id) WHERE made.run_at <= ? ORDER BY 1, 2`;
    const jobs = await until(async () => {
      const rows = await sql(outcomes, [end]);
      return rows.every(({ state }) => state !== null) && rows;
    });
    const expected = Array.from({ length: STORES }, (_, store) =>
      [0, 1, 2, 3, 4].map((second) => ({
        tenant: store + 1,
        at: new Date(from + second * 1000),
        notEarly: true,
        state: 'succeeded',
      })),
    );
    assert.deepEqual(jobs, expected.flat());
    assert.equal(nodes.filter((node) => node.hasExited()).length, 1);
  });
});
