import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import request from 'supertest';
import { JobSchedule } from '../../../platform/index.js';
import { ACME_ADMIN, addUser, logIn, OPERATOR } from '../../support/admin.js';
import { newDatabase } from '../../support/cluster.js';
import { defineRecurring, inState, usePlatforms } from '../../support/platform.js';
import { useProjects } from './command.js';

const TOKEN = 'a-token-for-the-metrics';
const JOB = randomUUID();
const CONFIG = `
  import { defineConfig } from 'storejobs/config';
  const execute = ({ services }) => services.answer;
  export default defineConfig({
    plugins: [{ jobTypeId: '${JOB}', name: 'Ask', description: 'For a test.', execute }],
    services: async ({ knex }) => ({ answer: (await knex.raw('SELECT 42 AS n')).rows[0].n }),
    metricsToken: '${TOKEN}',
    port: 0,
  });`;

async function problemsOf(cli) {
  const { code, stdout } = await cli.begin('doctor --json').ended;
  const problems = JSON.parse(stdout).findings.filter(({ ok }) => !ok);
  assert.equal(code, problems.length > 0 ? 2 : 0);
  return problems.map(({ check, message }) => `${check}: ${message}`).join('\n');
}

describe('start, migrate and doctor', function () {
  this.timeout(120_000);
  const open = usePlatforms();
  const newProject = useProjects();

  it('run a web node and a job server apart, from one config file', async () => {
    const { database, jobs } = await open();
    const cli = newProject(database, { 'storejobs.config.ts': CONFIG });
    const started = async (flags) => JSON.parse(await cli.begin(`start --json ${flags}`).printed(/^.*\n/));
    const statusOf = async (url, headers = {}) =>
      (await request(String(url)).get('').set(headers).redirects(5)).status;

    const web = await started('--role web');
    assert.deepEqual([await statusOf(web.admin), await statusOf(`${web.api}/openapi.json`)], [200, 200]);
    const id = await jobs.schedule(JOB);
    assert.equal((await jobs.whyWaiting(id)).reason, 'unserved');

    const [quiet, server] = await Promise.all([started('--role jobs'), started('--role jobs --port 0')]);
    assert.deepEqual(quiet, { role: 'jobs' });
    assert.equal((await inState(jobs, id, 'succeeded')).result, 42);
    const at = (path) => new URL(path, server.health);
    assert.equal(await statusOf(server.health), 200);
    assert.equal(await statusOf(at('/metrics')), 401);
    assert.equal(await statusOf(at('/metrics'), { authorization: `Bearer ${TOKEN}` }), 200);
    assert.equal(await statusOf(at('/manage/monitor/jobs')), 404);
    assert.equal(await problemsOf(cli), '');
  });

  it('give a new password whenever --reset-password is given, even on a job server with the name taken', async () => {
    const { database, platform } = await open();
    await addUser(platform, { ...ACME_ADMIN, name: 'Operator' });
    await addUser(platform, OPERATOR);
    const start = newProject(database).begin('start --role jobs --reset-password');
    const [, name, password] = await start.printed(/running[^]*User name: (\S+)\n +Password: +(\S+)\n/);
    assert.equal(name, 'operator-2');
    assert.equal((await (await logIn(platform, name, password)).get('/nodes')).status, 200);
    await logIn(platform, 'Operator');
  });

  it('migrate a configured database only when told to, and find what is wrong with it', async () => {
    const database = await newDatabase();
    const cli = newProject(database);
    await cli.refuses('stores list', /Run: storejobs migrate/);
    assert.match(await problemsOf(cli), /^migrations: /);

    await cli.text('migrate');
    const plugins = [defineRecurring(JobSchedule.everyMinutes(5))];
    const { platform, sql } = await open({ database, plugins, migrate: false });
    await platform.tenants.add({ id: 'acme' });
    await sql("UPDATE storejobs.schedules SET due_at = now() - interval '1 hour'");
    assert.match(
      await problemsOf(cli),
      /^nodes: 0 job servers.*\nschedules: .*"Test job" is overdue by 6\d minutes/,
    );
  });
});
