import assert from 'node:assert/strict';
import { times } from '../../support/platform.js';
import { until } from '../../support/until.js';
import { isAlive, scriptedJob, useFolder, useGuestPlatform } from './guest-project.js';

const SOURCE = `const storejobs = {};
  export default [${scriptedJob(1, 'Patient')}, ${scriptedJob(2, 'Hasty', 'timeoutMs: 300,')}];`;
const HASTY = { type: 2 };

/** The code of a job that says that it has started, waits for the test, and then does something. */
const staged = (name, then = '') => `async (job) => {
  await job.services.test.arrive('${name}', process.pid); await job.services.test.waitFor('${name}'); ${then} }`;
const looping = (name) => `(job) => { job.services.test.arrive('${name}', process.pid); for (;;); }`;
const BIG = 'x'.repeat(1e6);
const HOARD = 'for (const kept = []; ; ) kept.push(Buffer.alloc(4e6, 1));';

describe('a faulty guest', () => {
  const project = useFolder({ 'guest/index.mjs': SOURCE });
  const host = useGuestPlatform(
    project,
    { memoryMb: 64, services: ['test', 'big'] },
    { abortGraceMs: 100, services: { big: () => BIG } },
  );
  let store;
  let names = 0;
  beforeEach(async () => (store = await host.newStore()));

  /** Runs the fault in a process that has an innocent job too, which must come through. Gives the faulty job. */
  async function besideInnocent(
    fault,
    { state = 'failed', meanwhile = (_id): unknown => 0, ...options } = {},
  ) {
    const [innocent, faulty] = [`innocent ${++names}`, `faulty ${names}`];
    const innocentId = await store.begin(staged(innocent));
    const [pid] = await host.arrived(innocent);
    host.open(faulty);
    // It does its harm only where it is meant to, or when it is tried again.
    let faultyId;
    for (;;) {
      faultyId = await store.begin(
        `async (job) => { await job.services.test.arrive('${faulty} ' + job.jobId, process.pid);
          if (process.pid !== ${pid} && await job.checkpoint.load() === undefined) return;
          await job.checkpoint.save(1); await job.services.test.arrive('${faulty}'); ${fault} }`,
        options,
      );
      if ((await host.arrived(`${faulty} ${faultyId}`))[0] === pid) break;
    }
    await host.arrived(faulty);
    await meanwhile(faultyId);
    await host.arrived(innocent, 2);
    assert.equal(isAlive(pid), false);
    host.open(innocent);
    const { attempts, errors } = await store.ends(innocentId);
    assert.deepEqual({ attempts, errors }, { attempts: 1, errors: [] });
    return store.ends(faultyId, state);
  }

  for (const [what, fault, options, code, message] of [
    [
      'loops',
      'for (;;);',
      HASTY,
      'job_timed_out',
      /timed out after 300 ms.*process was killed.*ignored its signal/,
    ],
    ['never returns', 'await new Promise(() => {});', HASTY, 'job_timed_out', /process was killed/],
    ['exits', 'process.exit(3);', {}, 'job_crashed', /process exited with code 3/],
    [
      'throws from a timer',
      "await new Promise(() => setTimeout(() => { throw new Error('Oops'); }));",
      {},
      'job_crashed',
      /crashed on an uncaught error: Oops/,
    ],
    ['hoards buffers', HOARD, {}, 'out_of_memory', /passed its memory limit of 64 MB/],
  ]) {
    it(`that ${what} fails, and costs the other job in its process no attempt`, async () => {
      const { errors } = await besideInnocent(fault, options);
      assert.deepEqual(
        errors.map((error) => error.code),
        [code],
      );
      assert.match(errors[0].message, message);
    });
  }

  it('that ignores a cancel is killed', async () => {
    const job = await besideInnocent('for (;;);', {
      state: 'cancelled',
      meanwhile: (id) => store.jobs.cancel(id),
    });
    assert.equal(job.workDone, 'unknown');
  });

  it('that fills its heap, or garbles the pipe, is told so', async () => {
    const other = await host.newStore();
    const [heap, garbled] = await Promise.all([
      store.run('() => { for (const kept = []; ; ) kept.push(new Array(1e5).fill(1)); }'),
      other.run("() => { process.getBuiltinModule('fs').writeSync(3, '[[\\n'); }"),
    ]);
    assert.equal(heap.errors[0].code, 'out_of_memory');
    assert.match(garbled.error, /wrote something unreadable/);
  });

  it('that asks for more than it reads is killed before the answers fill the node', async () => {
    const { errors } = await store.run(
      '({ services }) => { for (let n = 0; n < 5000; n += 1) services.big(); for (;;); }',
    );
    assert.equal(errors[0].code, 'out_of_memory');
  });

  it('that heeds its timeout keeps its process', async () => {
    const code = `(job) => new Promise((done) => job.signal.onabort = () => done(job.log(String(process.pid))))`;
    const { error, logs } = await store.run(code, HASTY);
    assert.equal(error, 'The job timed out after 300 ms.');
    assert.equal(isAlive(Number(logs[0].message)), true);
  });

  it("holds up no other store's jobs, however many loops its own store has", async () => {
    const ids = await Promise.all(times(10, () => store.begin(looping('loops'))));
    await host.arrived('loops');
    const other = await host.newStore();
    const results = await Promise.all(times(30, (n) => other.resultOf(`() => ${n}`)));
    assert.deepEqual(
      results,
      times(30, (n) => n),
    );
    const pids = await host.arrived('loops');
    assert.ok(pids.length <= 4, `${pids.length} processes for one store`);
    await Promise.all(ids.map((id) => store.jobs.cancel(id)));
    await Promise.all(ids.map((id) => store.ends(id, 'cancelled')));
  });

  it('that floods its output succeeds, and does not fill the log', async () => {
    const before = host.logger.lines.length;
    await store.resultOf(`({ progress }) => {
      process.stdout.write('x'.repeat(5e6));
      for (let n = 0; n < 3000; n += 1) { console.log('line', n); progress(n, 3000); }
    }`);
    const lines = host.logger.lines.slice(before);
    assert.ok(lines.length < 2100 && lines.every(({ message }) => message.length <= 2000));
    assert.ok(lines.some(({ message }) => /printed more than 1000 lines/.test(message)));
  });

  it('that leaves a loop behind is killed, and no later job is blamed', async () => {
    const pid = await store.resultOf('() => { setTimeout(() => { for (;;); }, 5); return process.pid; }');
    await until(() => !isAlive(pid));
    assert.equal(await store.resultOf('() => 1'), 1);
  });
});
