import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { inState, usePlatforms } from '../../support/platform.js';
import { useProjects } from './command.js';

const JOB = randomUUID();

function configWith(execute, settings = '') {
  return `export default {
    plugins: [{ jobTypeId: '${JOB}', name: 'Faulty', description: 'For a test.', execute: ${execute} }],
    ${settings}
  };`;
}

describe('start, with a faulty plugin', function () {
  this.timeout(60_000);
  const open = usePlatforms();
  const newProject = useProjects();

  it('logs a promise that rejects after its job has ended, and goes on', async () => {
    const { database, jobs } = await open();
    const execute = `() => {
      globalThis.rejectLast?.(new Error('Forgotten'));
      new Promise((_, reject) => (globalThis.rejectLast = reject));
    }`;
    const node = newProject(database, { 'storejobs.config.ts': configWith(execute) }).begin(
      'start --role jobs',
    );
    await node.printed(/is running/);
    for (let run = 0; run < 4; run += 1) await inState(jobs, await jobs.schedule(JOB), 'succeeded', 5000);

    const { code, stderr } = await node.stop();
    assert.equal(code, 0);
    const [first, count] = stderr.trim().split('\n').map(JSON.parse);
    assert.match(first.error.stack, /Forgotten\n.*storejobs\.config\.ts/);
    assert.equal(count.repeats, 2);
  });

  it('exits with code 1 when a job loops past its timeout, and names the job', async () => {
    const { database, jobs } = await open();
    const config = configWith('() => { for (;;); }', 'timeoutMs: 100, abortGraceMs: 0');
    const node = newProject(database, { 'storejobs.config.ts': config }).begin('start --role jobs');
    await node.printed(/is running/);
    const id = await jobs.schedule(JOB);
    await inState(jobs, id, 'failed').catch((error) =>
      node.stop('SIGKILL').then(() => Promise.reject(error)),
    );

    const { code, stderr } = await node.ended;
    assert.equal(code, 1);
    assert.equal(JSON.parse(stderr).jobId, id);
  });
});
