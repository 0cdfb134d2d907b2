import assert from 'node:assert/strict';
import { JobContext, JobSchedule } from '../../platform/index.js';
import { runJob } from '../../platform/testing/index.js';
import { answers, useApi } from '../admin/api/support.js';
import { useProjects } from '../admin/cli/command.js';
import { ACME_VIEWER, visitAs } from '../support/admin.js';
import { newDatabase } from '../support/cluster.js';
import { defineJob, defineRecurring, inState, times, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

/** What `fetch` throws when every address of a name refuses the connection. */
function failedFetch() {
  const code = 'ECONNREFUSED';
  const refused = (address) => Object.assign(new Error(`connect ${code} ${address}`), { code });
  const cause = Object.assign(new AggregateError([refused('::1:81'), refused('127.0.0.1:81')]), { code });
  return new TypeError('fetch failed', { cause });
}

/** The causes that are kept of that error. */
const FETCH_CAUSES = [
  { name: 'AggregateError', message: 'ECONNREFUSED', code: 'ECONNREFUSED' },
  { name: 'Error', message: 'connect ECONNREFUSED ::1:81', code: 'ECONNREFUSED' },
  { name: 'Error', message: 'connect ECONNREFUSED 127.0.0.1:81', code: 'ECONNREFUSED' },
];

const throwing = (error) => defineJob(() => Promise.reject(error), { retry: { maxAttempts: 1 } });
const stored = async (error) => (await runJob(throwing(error))).storedError;
const messagesBehind = async (error) => (await stored(error)).causes.map(({ message }) => message);

describe("an error's causes", () => {
  const open = usePlatforms();
  const serve = useApi();
  const newProject = useProjects();

  it("are in the job, the node's log, the job's page and the command line", async () => {
    const job = throwing(failedFetch());
    const { platform, database, jobs, logger } = await open({ plugins: [job], start: true });
    const { id, error, errors } = await inState(jobs, await jobs.schedule(job), 'failed');
    assert.deepEqual([error, errors[0].causes], ['fetch failed', FETCH_CAUSES]);
    assert.match(errors[0].stack, /Caused by: Error: connect ECONNREFUSED ::1:81\n +at /);
    assert.deepEqual(logger.lines.find(({ level }) => level === 'error').error.causes, FETCH_CAUSES);

    const { says } = await visitAs(platform, ACME_VIEWER).get(`/stores/acme/jobs/${id}`);
    assert.match(
      says,
      /fetch failed Caused by: AggregateError: ECONNREFUSED Caused by: connect ECONNREFUSED ::1/,
    );
    const printed = await newProject(database).text(`jobs show ${id} -s acme`);
    assert.match(printed, /Caused by +connect ECONNREFUSED 127\.0\.0\.1:81/);
  });

  it('are in the HTTP API, without their stacks', async () => {
    const job = throwing(new Error('No prices', { cause: failedFetch() }));
    const { store } = await serve({ database: await newDatabase(), plugins: [job], start: true });
    const { id } = await inState(store.jobs, await store.jobs.schedule(job), 'failed');
    assert.deepEqual((await answers(200, store.get(`/jobs/${id}`))).errors[0].causes, [
      { name: 'TypeError', message: 'fetch failed', code: null },
      ...FETCH_CAUSES,
    ]);
  });

  it("follow the message in an in-process job's last error", async () => {
    const cause = Object.assign(new Error('other side closed'), { code: 'UND_ERR_SOCKET' });
    const execute = () => Promise.reject(new TypeError('fetch failed', { cause }));
    const job = defineRecurring(JobSchedule.everySeconds(1), execute, {
      supportedContext: JobContext.InProcess,
    });
    const { platform } = await open({ plugins: [job], start: true });
    assert.equal(
      await until(async () => (await platform.system.schedules.get(job)).lastError),
      'fetch failed\nCaused by: other side closed (UND_ERR_SOCKET)',
    );
  });

  it('are each kept once if they form a cycle', async () => {
    const outer = new Error('outer');
    const inner = new Error('inner', { cause: outer });
    outer.cause = new AggregateError([inner, inner, outer], 'all');
    assert.deepEqual(await messagesBehind(outer), ['all', 'inner']);
  });

  it('are capped in number and length, even if there is no end to them', async () => {
    const endless = () => Object.defineProperty(new Error('x'.repeat(9000)), 'cause', { get: endless });
    assert.deepEqual(await messagesBehind(endless()), Array(16).fill(`${'x'.repeat(499)}…`));
    assert.equal((await stored(endless())).stack.length, 8000);
    assert.deepEqual(await messagesBehind(new AggregateError(times(100_000, String))), times(16, String));
  });

  it('may be anything, and one that cannot be read loses no other', async () => {
    const hostile = new Proxy({}, { get: () => assert.fail('Do not read me') });
    const response = { status: 502, headers: { authorization: 'of the host' } };
    assert.deepEqual(await messagesBehind(new AggregateError(['NUL \0', null, hostile, response, 0])), [
      'NUL \ufffd',
      'The job threw something that could not be read.',
      '{ status: 502, headers: [Object] }',
      '0',
    ]);
    assert.deepEqual(await messagesBehind(new Error('alone')), []);
  });
});
