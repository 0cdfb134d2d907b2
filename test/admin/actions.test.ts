import assert from 'node:assert/strict';
import { Actions } from '../../admin/actions/index.js';
import { JOB_STATES, JobSchedule } from '../../platform/index.js';
import { ACME_ADMIN, ACME_VIEWER, addUser, logIn, OPERATOR, visitAs } from '../support/admin.js';
import { newDatabase } from '../support/cluster.js';
import { defineJob, defineRecurring, inState, rejectsWith, times } from '../support/platform.js';
import { until } from '../support/until.js';
import { answers, refuses, useApi } from './api/support.js';
import { useProjects } from './cli/command.js';

const job = defineJob(undefined, { name: 'Ship' });
const sweep = defineRecurring(JobSchedule.cron('0 4 29 2 *'), () => Promise.reject(new Error('No')), {
  name: 'Sweep',
  retry: { maxAttempts: 9, delayMs: 3_600_000 },
});
const SWEEP = `/schedules/${sweep.jobTypeId}`;
const LATER = { delayMs: 3_600_000 };
const ALL = { states: JOB_STATES };
const TABLES = 'scheduled ready history batches schedules disabled_plugins tenants users api_tokens'.split(
  ' ',
);

describe('an action', function () {
  this.timeout(120_000);
  const serve = useApi();
  const newProject = useProjects();

  /** The store `acme`, with its pages, its API, the command line and the actions themselves. */
  async function openFaces(options = {}) {
    const opened = await serve({ database: await newDatabase(), plugins: [job, sweep], ...options });
    const { platform, sql } = opened;
    const actions = new Actions(platform);
    return {
      ...opened,
      actions,
      acme: await opened.addStore('acme'),
      owner: visitAs(platform, ACME_ADMIN),
      cli: newProject(opened.database),
      asAdmin: actions.inStore(ACME_ADMIN, 'acme'),
      /** From now on, the database takes only the audit entries that meet this condition. */
      allowEntries: (condition) =>
        sql(`ALTER TABLE storejobs.audit_trail ADD CONSTRAINT no_entry CHECK (${condition}) NOT VALID`),
      count: async (table) => (await sql(`SELECT FROM storejobs.${table}`)).length,
    };
  }

  it('changes nothing if its audit entry cannot be written, in the pages, the API or the command line', async () => {
    const { platform, acme, cli, sql, allowEntries } = await openFaces();
    const [waiting, cancelled] = await acme.jobs.scheduleMany(job, times(2), LATER);
    await acme.jobs.cancel(cancelled);
    const batch = await acme.jobs.batch((members) => members.schedule(job));
    await acme.plugins.disable(job);
    const clerk = await addUser(platform, ACME_VIEWER);
    await addUser(platform, OPERATOR);
    const operator = await logIn(platform, OPERATOR.name);
    await answers(200, acme.get('/jobs'));
    await allowEntries('false');
    const everything = () =>
      Promise.all(
        TABLES.map((table) =>
          sql(`SELECT to_jsonb(t) - 'last_used_at' FROM storejobs.${table} t ORDER BY 1`),
        ),
      );
    const before = await everything();

    const [enable, purge] = [`/plugins/${job.jobTypeId}/enable`, `/unserved/${sweep.jobTypeId}/purge`];
    const aboutHeld = (await operator.post(`/stores/acme${enable}`)).hidden;
    const inStore = [
      ...['run', 'cancel', 'delete'].map((action) => [`/selected-jobs/${action}`, { id: waiting }]),
      ['/selected-jobs/retry', { id: cancelled }],
      ['/matching-jobs/delete', (await operator.get('/stores/acme/matching-jobs/delete')).hidden],
      [`/batches/${batch}/cancel`],
      [SWEEP, { kind: 'interval', every: '5', unit: 'hours' }],
      [`${SWEEP}/pause`],
      [`${SWEEP}/run`],
      [`/plugins/${sweep.jobTypeId}/disable`],
      ...['run', 'discard'].map((heldJobs) => [enable, { ...aboutHeld, heldJobs }]),
      ['/users', { name: 'new', role: 'admin' }],
      ...['role', 'password', 'remove'].map((action) => [`/users/${clerk.id}/${action}`, { role: 'admin' }]),
      ['/tokens', { name: 'new' }],
      [`/tokens/${acme.token.id}/revoke`],
      ['/settings', { weight: '7' }],
      ['/suspend'],
    ].map(([path, fields]) => [`/stores/acme${path}`, fields]);
    for (const [path, fields] of [...inStore, [purge, (await operator.post(purge)).hidden]]) {
      assert.equal((await operator.post(path, { ...fields, confirmed: 'yes' })).status, 500, path);
      assert.deepEqual(await everything(), before, path);
    }

    for (const path of [
      `/jobs/${waiting}/cancel`,
      `/jobs/${cancelled}/retry`,
      `${SWEEP}/pause`,
      `${SWEEP}/trigger`,
    ]) {
      await refuses(500, 'internal_error', acme.post(path));
      assert.deepEqual(await everything(), before, path);
    }

    const lines = [
      `jobs retry ${cancelled} -s acme`,
      'jobs cancel --all -s acme',
      'schedules run sweep -s acme',
      'stores add initech',
    ];
    await Promise.all(lines.map((line) => cli.refuses(line, /no_entry/)));
    assert.deepEqual(await everything(), before);
  });

  it('on many jobs keeps one entry, which counts what was committed before it failed', async () => {
    const { acme, owner, allowEntries, count } = await openFaces();
    await acme.jobs.scheduleMany(job, times(1200));
    await allowEntries(`(after ->> 'jobs')::int <= 1000`);
    const { hidden } = await owner.get('/stores/acme/matching-jobs/delete');
    assert.equal((await owner.post('/stores/acme/matching-jobs/delete', hidden)).status, 500);
    assert.deepEqual([await count('ready'), await count('history')], [200, 0]);
    assert.deepEqual(
      (await acme.audit()).map(({ action, after }) => [action, after]),
      [['job.delete', { jobs: 1000 }]],
    );
  });

  it('that has run out of time goes on from where it stopped', async () => {
    const { acme, asAdmin } = await openFaces();
    await acme.jobs.scheduleMany(job, times(2100));
    const partly = await asAdmin.jobs.countMatching('cancel', ALL, 0);
    assert.deepEqual([partly.count, partly.isAll], [2000, false]);
    const { question } = await asAdmin.jobs.countMatching('cancel', ALL, Infinity);
    const cancel = (from) => asAdmin.jobs.changeCounted('cancel', from, { ...ALL, subject: '', budgetMs: 0 });
    const first = await cancel({ question, part: 0 });
    assert.equal(first.tally.changed, 2000);
    const { tally, next } = await cancel(first.next);
    assert.deepEqual([tally.changed, next], [100, undefined]);
  });

  it('commits what it can while a job is locked, and holds up no other action meanwhile', async () => {
    const { platform, acme, asAdmin, count } = await openFaces();
    const [locked] = await acme.jobs.scheduleMany(job, times(3));
    const { deleting } = await platform.knex.transaction(async (transaction) => {
      await transaction('storejobs.ready').where({ id: locked }).forUpdate();
      const deleting = asAdmin.jobs.changeMatching('delete', ALL, { subject: '' });
      await until(async () => (await count('ready')) === 1);
      assert.deepEqual((await acme.audit())[0].after, { jobs: 2 });
      assert.equal((await asAdmin.schedules.edit('pause', sweep.jobTypeId)).paused, true);
      return { deleting };
    });
    assert.equal((await deleting).changed, 3);
    assert.deepEqual((await acme.audit())[0].after, { jobs: 3 });
  });

  it('checks the right itself, whichever face calls it', async () => {
    const { actions, acme, asAdmin } = await openFaces();
    const id = await acme.jobs.schedule(job);
    const asViewer = actions.inStore(ACME_VIEWER, 'acme');
    const [plugin] = await asViewer.plugins.list();
    for (const attempt of [
      () => asViewer.jobs.changeOne('cancel', id),
      () => asViewer.schedules.runNow(sweep.jobTypeId),
      () => asViewer.plugins.disable(plugin),
      () => asViewer.send.job(job.jobTypeId, {}, {}),
      () => asViewer.users.setPassword('owner', 'a long password'),
      () => asViewer.tokens.list(),
      () => asAdmin.settings.suspend(),
    ]) {
      await rejectsWith('forbidden', attempt());
    }
    assert.throws(() => actions.inStore(ACME_ADMIN, 'globex'), { code: 'unknown_tenant' });
    assert.throws(() => actions.acrossStores(ACME_ADMIN), { code: 'unknown_tenant' });
    assert.deepEqual(await acme.audit(), []);
  });

  describe('"Run now"', () => {
    it('is refused on every face while the run could only wait', async () => {
      const { acme, owner, cli } = await openFaces();
      await acme.plugins.disable(sweep);
      assert.match((await owner.post(`/stores/acme${SWEEP}/run`)).says, /while its plugin is disabled/);
      await refuses(422, 'schedule_not_allowed', acme.post(`${SWEEP}/trigger`), /while it is disabled/);
      await cli.refuses('schedules run sweep -s acme', /while it is disabled/);
      assert.deepEqual(await acme.jobIds(), []);
    });

    it('says and records that it has hurried a run that was waiting for a retry', async () => {
      const { acme, owner } = await openFaces({ start: true });
      const id = await acme.schedules.trigger(sweep);
      await inState(acme.jobs, id, 'scheduled');
      assert.match(
        (await owner.post(`/stores/acme${SWEEP}/run`)).says,
        /Sweep was waiting to be tried again/,
      );
      await until(async () => (await acme.jobs.get(id)).attempts === 2);
      assert.deepEqual(
        (await acme.audit()).map(({ action }) => action),
        ['schedule.trigger'],
      );
    });
  });
});
