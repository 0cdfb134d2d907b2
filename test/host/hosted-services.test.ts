import assert from 'node:assert/strict';
import { aborted, defineJob, gate, inState, rejectsWith, usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

const CLEAN = { overran: [], failed: [] };
const forever = () => new Promise(() => {});
const nothing = (..._args): unknown => undefined;

describe('hosted services', () => {
  const open = usePlatforms();
  let calls;
  beforeEach(() => (calls = []));

  function service(name, { start = nothing, stop = nothing } = {}) {
    return {
      name,
      description: '',
      start: (signal, host) => (calls.push(`start ${name}`), start(signal, host)),
      stop: (signal) => (calls.push(`stop ${name}${signal.aborted ? ', late' : ''}`), stop(signal)),
    };
  }

  it('start in order before any job, and stop in reverse after the last', async () => {
    const slowly = (step) => () => new Promise(setImmediate).then(() => calls.push(step));
    let given;
    const plugins = [
      service('A', { start: slowly('A is up') }),
      defineJob(
        ({ signal }) => (
          calls.push('job'),
          aborted(given.signal).then(slowly(`job ends: ${signal.aborted}`))
        ),
      ),
      service('B', { start: (signal, host) => (given = { signal, ...host }), stop: slowly('B is down') }),
    ];
    const services = { mailer: {} };
    const { platform, jobs, logger } = await open({ plugins, services });
    await jobs.schedule(plugins[1]);
    assert.deepEqual(calls, []);
    await platform.start();
    await until(() => calls.includes('job'));
    assert.deepEqual([given.signal.aborted, given.logger, given.services], [false, logger, services]);

    assert.deepEqual(await Promise.all([platform.stop(), platform.stop()]), [CLEAN, CLEAN]);
    assert.equal(
      calls.join(', '),
      'start A, A is up, start B, job, job ends: false, stop B, B is down, stop A',
    );
  });

  it('are stopped again if a later one fails to start', async () => {
    const cause = new Error('The port is taken');
    const start = () => {
      throw cause;
    };
    const { platform } = await open({
      plugins: [service('A'), service('B'), service('C', { start }), service('D')],
    });
    await assert.rejects(platform.start(), {
      code: 'hosted_service_failed',
      message: 'The hosted service "C" failed to start: The port is taken',
      cause,
    });
    assert.deepEqual(calls, ['start A', 'start B', 'start C', 'stop B', 'stop A']);
    await rejectsWith('platform_stopped', platform.start());
  });

  it('are all asked to stop although one throws, which is reported by name', async () => {
    const plugins = [service('A'), service('B', { stop: () => Promise.reject(new Error('No')) })];
    const { platform, logger } = await open({ plugins, start: true });
    assert.deepEqual(await platform.stop(), { overran: [], failed: ['B'] });
    assert.deepEqual(calls.slice(2), ['stop B', 'stop A']);
    assert.ok(logger.lines.some(({ level, service: name }) => level === 'error' && name === 'B'));
  });

  const overruns = {
    'never returns': forever,
    'returns only when its signal aborts': aborted,
    'blocks the event loop': () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120),
  };
  for (const [how, stop] of Object.entries(overruns)) {
    it(`report only the one that ${how}, and still ask the rest`, async () => {
      const plugins = [service('A'), service('Slow', { stop })];
      const { platform, logger } = await open({ plugins, start: true, shutdownTimeoutMs: 100 });
      assert.deepEqual(await platform.stop(), { overran: ['Slow'], failed: [] });
      assert.deepEqual(calls.slice(2), ['stop Slow', 'stop A, late']);
      assert.ok(logger.lines.some(({ message }) => message.includes('"Slow" did not stop in 100 ms')));
    });
  }

  describe('when the platform stops during their start', () => {
    async function startUpTo(start) {
      const job = defineJob();
      const opened = await open({ plugins: [service('A'), service('B', { start }), service('C'), job] });
      const id = await opened.jobs.schedule(job);
      const starting = opened.platform.start();
      await until(() => calls.includes('start B'));
      return { ...opened, starting, id };
    }

    it('one that gives up is not stopped, and no later one or job starts', async () => {
      const giveUp = (signal) => aborted(signal).then(() => signal.throwIfAborted());
      const { platform, database, starting, id } = await startUpTo(giveUp);
      assert.deepEqual(await platform.stop(), CLEAN);
      await starting;
      assert.deepEqual(calls, ['start A', 'start B', 'stop A']);
      await inState((await open({ database })).jobs, id, 'enqueued');
    });

    it('one that hangs holds up neither call, and is stopped if it ever comes up', async () => {
      const { opened, open: comeUp } = gate();
      const { platform, starting } = await startUpTo(() => opened);
      assert.deepEqual(await platform.stop({ timeoutMs: 50 }), { overran: ['B'], failed: [] });
      await starting;
      comeUp();
      await until(() => calls.length === 4);
      assert.deepEqual(calls, ['start A', 'start B', 'stop A, late', 'stop B, late']);
    });

    it('one that stopped the platform itself is stopped too', async () => {
      const { platform } = await open({
        plugins: [service('A', { start: () => void platform.stop() }), service('B')],
      });
      await platform.start();
      assert.deepEqual([await platform.stop(), calls], [CLEAN, ['start A', 'stop A']]);
    });
  });
});
