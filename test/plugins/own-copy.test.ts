import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { cp, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { JobSchedule, RequestError, StoreJobsError } from '../../platform/index.js';
import { inState, usePlatforms } from '../support/platform.js';
import { useProject } from './plugin-project.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const [REFUSES, WAITS, ASKS] = [randomUUID(), randomUUID(), randomUUID()];

// By path, because the tests' loader gives the name 'storejobs' to this checkout.
const PLUGIN = `
  import * as own from './node_modules/storejobs/index.js';
  const job = (jobTypeId, execute, more) => ({ jobTypeId, name: jobTypeId, description: '', execute, ...more });
  class Mine extends own.StoreJobsError {}
  const classes = [Mine, own.RequestError, own.ScheduleError, own.StoreJobsError];
  const kindsOf = (error) => classes.filter((type) => error instanceof type).map(({ name }) => name);

  export default [
    job('${REFUSES}', () => Promise.reject(new own.NonRetryableError('No'))),
    job('${WAITS}', () => Promise.reject(new own.RetryLaterError(3_600_000))),
    job('${ASKS}', async ({ jobs, schedules }) => ({
      request: await jobs.request('${REFUSES}', {}, { timeoutMs: 20_000 }).catch(kindsOf),
      schedule: await schedules.set('${ASKS}', { kind: 'lunar' }).catch(kindsOf),
      mine: kindsOf(new Mine('invalid_data', 'Mine')),
    }), { defaultSchedule: own.JobSchedule.monthly(1, '04:00'), supportedContext: own.JobContext.Service }),
  ];`;

describe('a JavaScript plugin with its own copy of the package', () => {
  const open = usePlatforms();
  const project = useProject();

  it("is understood by the host, and knows the host's errors by instanceof", async () => {
    const copy = 'feed/node_modules/storejobs';
    const modules = [
      'contract/errors',
      'contract/schedule-error',
      'contract/job-context',
      'calendar/job-schedule',
    ];
    const exported = modules.map((name) => `export * from './${name}.ts';`);
    await project.write({
      'feed/package.json': '{ "type": "module", "main": "index.js" }',
      'feed/index.js': PLUGIN,
      [`${copy}/package.json`]: '{ "type": "module" }',
      [`${copy}/index.js`]: exported.join('\n'),
    });
    for (const folder of ['contract', 'calendar']) {
      await cp(join(ROOT, 'platform', folder), join(project.folder, copy, folder), { recursive: true });
    }
    await symlink(join(ROOT, 'node_modules'), join(project.folder, copy, 'node_modules'));
    const { jobs, schedules } = await open({ plugins: [join(project.folder, 'feed')], start: true });

    assert.deepEqual((await schedules.get(ASKS)).schedule, JobSchedule.monthly(1, '04:00'));
    assert.equal((await inState(jobs, await jobs.schedule(REFUSES), 'failed')).attempts, 1);
    assert.equal((await inState(jobs, await jobs.schedule(WAITS), 'scheduled')).attempts, 0);
    assert.deepEqual((await inState(jobs, await jobs.schedule(ASKS), 'succeeded')).result, {
      request: ['RequestError', 'StoreJobsError'],
      schedule: ['ScheduleError', 'StoreJobsError'],
      mine: ['Mine', 'StoreJobsError'],
    });
  });

  it('takes nothing else for one of those errors', () => {
    for (const thrown of [undefined, null, 'text', new Error('Other'), RequestError]) {
      assert.equal(thrown instanceof StoreJobsError, false);
    }
  });
});
