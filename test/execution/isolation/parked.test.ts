import assert from 'node:assert/strict';
import { inState, times } from '../../support/platform.js';
import { until } from '../../support/until.js';
import { isAlive, scriptedJob, useFolder, useGuestPlatform } from './guest-project.js';

const ASK = "step.waitForApproval('review', { question: 'Ship it?' })";

describe('an isolated job that is parked', () => {
  const project = useFolder({
    'guest/index.cjs': `const storejobs = {}; module.exports = ${scriptedJob(1, 'Scripted')};`,
  });
  const host = useGuestPlatform(project, { idleMs: 100 });
  let store;
  beforeEach(async () => (store = await host.newStore()));

  /** Begins a job that notes its process under this name. Gives the job's id and that process, once the job is parked. */
  async function park(name, code) {
    const id = await store.begin(`async ({ step, services }) => {
      await services.test.arrive('${name}', process.pid);
      ${code}
    }`);
    const [pid] = await host.arrived(name);
    await inState(store.jobs, id, 'awaiting');
    return { id, pid };
  }

  it('is replayed if its process dies while it is busy outside a step', async () => {
    const { id, pid } = await park('killed', `${ASK}; await services.test.waitFor('killed');`);
    process.kill(pid, 'SIGKILL');
    await until(() => !isAlive(pid));
    host.open('killed');
    assert.equal((await inState(store.jobs, id, 'succeeded')).attempts, 1);
  });

  it('keeps its process from being ended for idleness while it is busy', async () => {
    const code = `async ({ step }) => { ${ASK}; await new Promise((done) => setTimeout(done, 500)); }`;
    await store.ends(await store.begin(code));
  });

  it('lets its process end, and is not woken by that, if it only waits', async () => {
    const { id, pid } = await park('plain', `await step.run('first', () => {}); await ${ASK};`);
    const before = await store.jobs.get(id);
    await until(() => !isAlive(pid));
    await store.run('() => {}');
    assert.deepEqual(await store.jobs.get(id), before);
    assert.equal((await host.arrived('plain')).length, 1);
  });

  it('is woken by a call that crosses the news of its parking', async () => {
    const code = `async ({ step, data }) => {
      ${ASK};
      await new Promise((done) => setTimeout(done, Number(data.ms)));
      await step.run('late', () => {});
    }`;
    const ids = await Promise.all(times(40, (ms) => store.begin(code, { data: { ms: String(ms) } })));
    for (const id of ids) await store.ends(id);
  });

  it('fails if what it does outside a step keeps ending its process', async () => {
    const id = await store.begin(`async ({ step }) => {
      ${ASK};
      await new Promise((done) => setTimeout(done, 150));
      process.exit(3);
    }`);
    assert.equal((await inState(store.jobs, id, 'failed')).errors.at(-1).code, 'job_crashed');
  });
});

describe('an isolated job that stays beside slow code', () => {
  const project = useFolder({
    'guest/index.cjs': `const storejobs = {}; module.exports = ${scriptedJob(1, 'Scripted', 'timeoutMs: 4000,')};`,
  });
  const host = useGuestPlatform(project);

  it('is parked before it would time out, counting the time before its first step', async () => {
    const store = await host.newStore();
    // Otherwise the start of the process, which a busy machine draws out, would count too.
    await store.run('() => {}');
    const id = await store.begin(`async ({ step }) => {
      await new Promise((done) => setTimeout(done, 1300));
      const review = ${ASK};
      await new Promise((done) => setTimeout(done, 950));
      await step.run('late', () => {});
      await review;
    }`);
    const { state } = await until(async () => {
      const job = await store.jobs.get(id);
      return job.steps.length === 2 && job.state !== 'processing' && job;
    });
    assert.equal(state, 'awaiting');
  });
});

describe('a process that is too full, and in which a parked job is busy', () => {
  const project = useFolder({
    'guest/index.cjs': `const storejobs = {}; module.exports = ${scriptedJob(1, 'Scripted')};`,
  });
  let runs = 0;
  const host = useGuestPlatform(
    project,
    { memoryMb: 200, maxProcesses: 2, services: ['test', 'isReplay'] },
    { services: { isReplay: () => (runs += 1) > 1 } },
  );

  it('gives up its place to a new one, and the job is replayed', async () => {
    const store = await host.newStore();
    const id = await store.begin(`async ({ step, services }) => {
      if (await services.isReplay()) return;
      ${ASK};
      await services.test.waitFor('fill');
      globalThis.hoard = Buffer.alloc(160 * 2 ** 20, 1);
      await new Promise((done) => setTimeout(done, 60_000));
    }`);
    await inState(store.jobs, id, 'awaiting');
    host.open('fill');
    await store.ends(id);
    assert.equal(runs, 2);
  });
});
