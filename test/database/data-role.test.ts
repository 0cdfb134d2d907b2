import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { withInstalledNames } from '../../platform/database/routines.js';
import { CORE } from '../../platform/host/platform.js';
import { vacuumQueue } from '../../platform/maintenance/vacuum.js';
import { useProjects } from '../admin/cli/command.js';
import { newDatabase } from '../support/cluster.js';
import { defineJob, inState, rejectsWith, usePlatforms } from '../support/platform.js';
import { queryOnce } from '../support/postgres-tools.js';
import { until } from '../support/until.js';

describe('a role with rights on data only', () => {
  const open = usePlatforms();
  const newProject = useProjects();
  const suffix = randomUUID().slice(0, 8);
  const [owner, app, reader] = [`owner_${suffix}`, `Shop-${suffix}`, `reader_${suffix}`];
  let url;
  const as = (role) => url.replace('//postgres@', `//${role}@`);
  const tableExists = async (name) =>
    (await queryOnce(url, 'SELECT to_regclass($1) AS found', [`storejobs.${name}`]))[0].found !== null;

  before(async () => {
    url = await newDatabase();
    await queryOnce(
      url,
      `CREATE ROLE ${owner} LOGIN; CREATE ROLE "${app}" LOGIN; CREATE ROLE ${reader} LOGIN;
       GRANT CREATE ON DATABASE ${new URL(url).pathname.slice(1)} TO ${owner}`,
    );
  });

  it('is told who must migrate, and then who must grant', async () => {
    await rejectsWith('schema_mismatch', open({ database: as(app) }), /owner.*storejobs migrate/);
    await open({ database: as(owner) });
    await rejectsWith('invalid_config', open({ database: as(app) }), /storejobs grant/);
  });

  it('gets its rights from the owner by one command', async () => {
    const { platform } = await open({ database: as(owner) });
    await rejectsWith('invalid_option', platform.grantTo('public'), /no role 'public'/);
    assert.match(await newProject(as(owner)).text(`grant ${app}`), /can now run storejobs/);

    const other = await open({ database: as(app) });
    await rejectsWith('forbidden', other.platform.grantTo(reader), new RegExp(owner));
    await assert.rejects(other.sql('DROP TABLE storejobs.ready'), /must be owner/);
    await assert.rejects(other.sql('CREATE TABLE storejobs.mine ()'), /permission denied/);
  });

  it('runs jobs, makes and drops partitions, and drops unused routines', async () => {
    await queryOnce(
      as(owner),
      `CREATE TABLE storejobs.history_succeeded_20200101 PARTITION OF storejobs.history_succeeded
         FOR VALUES FROM ('2020-01-01Z') TO ('2020-01-02Z');
       CREATE TABLE storejobs.job_data_20200101 PARTITION OF storejobs.job_data FOR VALUES IN (18262);
       INSERT INTO storejobs.data_days VALUES (18262, 0);
       CREATE FUNCTION storejobs.old_0123456789ab() RETURNS void LANGUAGE sql AS '';
       INSERT INTO storejobs.routine_sets VALUES ('0123456789ab', now() - interval '8 days');
       UPDATE storejobs.retention_lease SET until = now()`,
    );
    const job = defineJob(({ data, step }) => step.run('measure', () => data.text.length));
    const { platform, jobs, sql, logger } = await open({ database: as(app), plugins: [job], start: true });
    await platform.tenants.add({ id: 'acme' });
    const id = await jobs.schedule(job, { text: 'x'.repeat(5000) });
    assert.equal((await inState(jobs, id, 'succeeded')).result, 5000);

    await until(async () => !(await tableExists('job_data_20200101')));
    await until(
      async () => (await sql("SELECT FROM pg_proc WHERE proname = 'old_0123456789ab'")).length === 0,
    );
    assert.equal(await tableExists('history_succeeded_20200101'), false);
    assert.deepEqual(await sql('SELECT id FROM storejobs.history_succeeded_other'), []);
    assert.deepEqual(
      logger.lines.filter(({ level }) => level === 'error' || level === 'warn'),
      [],
    );
  });

  it('vacuums the queue where PostgreSQL can allow that', async () => {
    await queryOnce(
      as(owner),
      `CREATE TABLE storejobs.busy WITH (vacuum_truncate = false) AS SELECT generate_series(1, 6000) AS n;
       DELETE FROM storejobs.busy`,
    );
    const { platform, sql } = await open({ database: as(app) });
    const counts = async () => (await sql("SELECT * FROM pg_stat_user_tables WHERE relname = 'busy'"))[0];
    await until(async () => (await counts()).n_dead_tup === '6000');
    await vacuumQueue(platform[CORE].database, 0);
    const [{ can }] = await sql("SELECT current_setting('server_version_num')::int >= 170000 AS can");
    assert.equal((await counts()).vacuum_count, can ? '1' : '0');
  });

  it('keeps up with a later migration, also one that another role runs', async () => {
    await queryOnce(url, 'CREATE TABLE storejobs.later (id serial); DELETE FROM storejobs.routine_sets');
    const routines = await queryOnce(
      url,
      `SELECT oid::regprocedure::text AS name FROM pg_proc
       WHERE pronamespace = 'storejobs'::regnamespace AND proname ~ '_[0-9a-f]{12}$'`,
    );
    await queryOnce(url, `DROP FUNCTION ${routines.map(({ name }) => name).join()}`);
    await rejectsWith('schema_mismatch', open({ database: as(app) }), /owner.*storejobs migrate/);
    await open({ database: url });
    await queryOnce(as(app), 'INSERT INTO storejobs.later DEFAULT VALUES');
  });

  it('is not one that may only read, which cannot have partitions dropped', async () => {
    await queryOnce(
      url,
      `GRANT USAGE ON SCHEMA storejobs TO ${reader}; GRANT SELECT ON ALL TABLES IN SCHEMA storejobs TO ${reader}`,
    );
    for (const call of [
      'drop_history_partition(1)',
      'drop_data_partition(1)',
      "drop_unused_routines('', '1 day')",
    ]) {
      await assert.rejects(queryOnce(as(reader), withInstalledNames(`SELECT storejobs.${call}`)), {
        code: '42501',
      });
    }
  });
});
