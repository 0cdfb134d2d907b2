import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { aborted, batchInState } from '../../support/platform.js';
import { until } from '../../support/until.js';
import { scriptedJob, typeId, useFolder, useGuestPlatform } from './guest-project.js';

describe('an isolated job', () => {
  const project = useFolder({
    'host-file.txt': 'of the host',
    'shared/rates.txt': 'shared',
    'node_modules/a-library/package.json': '{ "name": "a-library", "main": "main.js" }',
    'node_modules/a-library/main.js': 'exports.greeting = "hello";',
    'guest/own.txt': 'its own',
    'guest/index.ts': `
      import * as api from 'storejobs';
      import { greeting } from 'a-library';
      class Other { jobTypeId: string = '${typeId(3)}'; name = 'Other'; description = ''; execute({ data }) { return data; } }
      const storejobs = { ...api, Other, greeting };
      export default [
        ${scriptedJob(1, 'Scripted', "secretFields: ['key'],")},
        { ...${scriptedJob(2, 'Retried')}, retry: { maxAttempts: 2, delayMs: (attempt, error) => attempt * error.ms } },
        Other,
      ];`,
  });
  const storage = new AsyncLocalStorage();
  class Orders {
    readonly #prefix = 'order';
    find = (id) => ({ id: `${this.#prefix} ${id}`, at: new Date(0), bytes: Buffer.from('ab') });
    current = () => storage.getStore();
    live = () => ({ close() {} });
    refuse = () => Promise.reject(Object.assign(new Error('Declined'), { status: 402, address: '10.1.1.1' }));
    wait = ({ signal }) => aborted(signal).then(() => signal.reason.code);
  }
  const host = useGuestPlatform(
    project,
    {
      services: ['test', 'orders', 'mailer.send', 'double', 'missing'],
      env: { MODE: 'live' },
      read: ['./shared'],
    },
    {
      maxFileBytes: 1024 * 1024,
      services: {
        orders: new Orders(),
        mailer: { send: () => 'sent', close() {} },
        double: (n) => 2 * n,
        vault: {},
      },
      middleware: [{ execute: ({ jobData }, next) => storage.run(jobData.jobId, next) }],
    },
  );
  let store;
  beforeEach(async () => (store = await host.newStore()));

  /** The code and message of the error that an expression gives inside a guest. */
  const refusal = (expression) =>
    store.resultOf(
      `async (job) => { try { await ${expression}; } catch (e) { return e.code + ': ' + e.message; } }`,
    );

  it('runs in another process, with its own data, store and packages', async () => {
    const id = await store.begin(`async (job, { greeting }) => ({
      pid: process.pid, greeting, ids: [job.jobId, job.tenantId, job.attempt], due: job.scheduledAt.getTime(),
      zone: (await job.getTenant()).timeZone, context: job.context })`);
    const { result, scheduledAt } = await store.ends(id);
    assert.notEqual(result.pid, process.pid);
    assert.deepEqual(result, {
      pid: result.pid,
      greeting: 'hello',
      ids: [id, store.tenantId, 1],
      due: scheduledAt.getTime(),
      zone: 'Europe/Istanbul',
      context: {},
    });
    // On a busy machine a process can seem blocked, and the next job then goes to another.
    const pids = new Set([result.pid]);
    for (let jobs = 0; jobs < 9; jobs += 1) pids.add(await store.resultOf('() => process.pid'));
    assert.ok(pids.size < 10, 'Processes are reused');
  });

  it("uses its store's jobs, batches, schedules and event log", async () => {
    const result =
      await store.resultOf(`async ({ jobs, schedules, eventLog, signal }, { Other, JobSchedule }) => {
      await schedules.addOrUpdate('nightly', Other, JobSchedule.daily('03:00'));
      await eventLog.write('From the guest');
      const later = await jobs.schedule(new Other(), { transaction: 't1' }, { runAt: new Date(4e12) });
      return {
        due: (await jobs.get(later)).scheduledAt.getTime(),
        reply: await jobs.request(Other, { n: '1' }, { signal }),
        listed: (await jobs.list({ job: Other })).jobs.length,
        batch: await jobs.batch((batch) => { batch.schedule(Other); batch.scheduleMany(Other, [{}, {}]); }),
      };
    }`);
    assert.deepEqual(result, { due: 4e12, reply: { n: '1' }, listed: 2, batch: result.batch });
    assert.equal((await batchInState(store.jobs, result.batch, 'succeeded')).total, 3);
    assert.equal((await store.schedules.get('nightly')).name, 'Other');
    assert.equal((await store.eventLog.list())[0].message, 'From the guest');
  });

  it("cannot see another store's job", async () => {
    const id = await (await host.newStore()).begin('() => {}', { delayMs: 60_000 });
    const code = `async ({ jobs }) => [await jobs.get('${id}') ?? 'none', await jobs.cancel('${id}')]`;
    assert.deepEqual(await store.resultOf(code), ['none', false]);
  });

  it('keeps progress, lines and a checkpoint, with its secrets masked, and knows its parent', async () => {
    const first = await store.run(
      `async ({ progress, log, checkpoint, data }) => {
        for (let done = 1; done <= 50; done += 1) progress(done, 50, 'row ' + done);
        log('The key is ' + data.key);
        await checkpoint.save({ transaction: { at: new URL('https://shop.example') } });
        return checkpoint.load();
      }`,
      { data: { key: 'sk_live_123456' } },
    );
    assert.deepEqual(first.progress, { done: 50, total: 50, message: 'row 50' });
    assert.equal(first.logs[0].message, 'The key is ••••');
    assert.deepEqual(first.result, { transaction: { at: 'https://shop.example/' } });
    const parent = await store.resultOf('({ parent }) => parent', { after: first.id });
    assert.deepEqual(parent, { id: first.id, state: 'succeeded', result: first.result });
  });

  it('can make no call once it has ended', async () => {
    await store.run('(job) => { globalThis.kept = job; }');
    assert.match(await refusal(`kept.jobs.schedule('${typeId(3)}')`), /^job_lost: The job has ended/);
  });

  it("calls the named services, inside the host's middleware", async () => {
    const { id, result } = await store.run(`async ({ services }) => {
      const order = await services.orders.find(7);
      const error = await services.orders.refuse().catch((thrown) => thrown);
      return [Object.keys(services), order.id, order.at.getTime(), order.bytes.toString(), await services.mailer.send(),
        await services.double(4), await services.orders.current(), error.message, { ...error }, error.stack ?? null];
    }`);
    const names = ['test', 'orders', 'mailer', 'double', 'missing'];
    assert.deepEqual(result, [names, 'order 7', 0, 'ab', 'sent', 8, id, 'Declined', { status: 402 }, null]);
  });

  it('passes its signal on to a service', async () => {
    const id = await store.begin(`async ({ services, signal, log }) => {
      const waiting = services.orders.wait({ signal });
      await services.test.arrive('waiting');
      log(await waiting);
    }`);
    await host.arrived('waiting');
    await store.jobs.cancel(id);
    const { logs, workDone } = await store.ends(id, 'cancelled');
    assert.deepEqual([logs[0].message, workDone], ['job_cancelled', 'unknown']);
  });

  for (const [expression, expected] of Object.entries({
    'job.complete({})': /^needs_host: .*no connection to the host's database.*"complete"/,
    "job.events.publish('a', {}, { transaction: {} })": /^needs_host: .*"transaction"/,
    'job.checkpoint.save(1, { transaction() {} })': /^needs_host: .*"transaction"/,
    "job.jobs.batch((b) => { b.schedule('x', {}, { transaction: {} }); })": /^needs_host: .*"transaction"/,
    'job.services.mailer.close()': /^forbidden: .*services.mailer.close.*"isolated.services"/,
    'job.services.missing.go()': /^invalid_config: .*"missing", which the host's services lack/,
    'job.services.orders.fnid()': /^invalid_option: services.orders has no method "fnid"/,
    'job.services.double.call(null, 1)': /^invalid_option: services.double has no method "call"/,
    'job.services.orders.find(() => {})': /^needs_host: .*was given a function/,
    'job.services.orders.live()': /^needs_host: .*the result of services.orders.live holds a function/,
    "job.jobs.schedule('nonsense')": /^unknown_job_type: /,
    'job.progress(-1)': /^invalid_option: "done" must be/,
    "job.services.double('x'.repeat(25e6 + 5e6))": /^data_too_large: /,
  })) {
    it(`is refused ${expression}`, async () => assert.match(await refusal(expression), expected));
  }

  it("knows the platform's errors by their class", async () => {
    const code = `({ schedules }, { Other, ScheduleError }) => schedules
      .addOrUpdate('x', Other, { kind: 'daily', time: '25:00' })
      .catch((error) => [error instanceof ScheduleError, error.problem, error.details.value])`;
    assert.deepEqual(await store.resultOf(code), [true, 'time_impossible', '25:00']);
  });

  it('fails with its own error, stack and causes', async () => {
    const { errors } = await store.run(`() => {
      throw Object.assign(new TypeError('fetch failed', { cause: new Error('refused') }), { code: 'E_FETCH' }); }`);
    const [{ name, message, code, stack, causes }] = errors;
    assert.deepEqual(
      [name, message, code, causes[0].message],
      ['TypeError', 'fetch failed', 'E_FETCH', 'refused'],
    );
    assert.match(stack, /guest\/index\.ts/);
  });

  it('is retried as its policy and its errors say', async () => {
    const waitOf = async (thrown) => {
      const id = await store.begin(`(job, storejobs) => { throw ${thrown}; }`, { type: 2 });
      const { scheduledAt, createdAt, attempts } = await store.ends(id, 'scheduled');
      return [Math.round((scheduledAt - createdAt) / 3_600_000), attempts];
    };
    assert.deepEqual(await waitOf('{ ms: 7_200_000 }'), [2, 1]);
    assert.deepEqual(await waitOf('new storejobs.RetryLaterError(3_600_000)'), [1, 0]);
    const job = await store.run("(job, { NonRetryableError }) => { throw new NonRetryableError('No'); }", {
      type: 2,
    });
    assert.deepEqual([job.state, job.attempts], ['failed', 1]);
  });

  it('has only the environment that it is given', async () => {
    const env = await store.resultOf('() => process.env');
    delete env.__CF_USER_TEXT_ENCODING;
    assert.deepEqual(env, { MODE: 'live' });
  });

  it("reads its own files, and not the host's, and neither writes nor starts anything", async () => {
    project.write({ 'guest/program.mjs': '' });
    const at = (name) => JSON.stringify(join(project.folder, name));
    const result = await store.resultOf(`() => {
      const [fs, children, threads] = ['fs', 'child_process', 'worker_threads'].map(process.getBuiltinModule);
      return [
        () => fs.readFileSync(${at('guest/own.txt')}, 'utf8'),
        () => fs.readFileSync(${at('shared/rates.txt')}, 'utf8'),
        () => fs.readFileSync(${at('host-file.txt')}, 'utf8'),
        () => fs.readdirSync(${at('.')}),
        () => fs.writeFileSync(${at('guest/new.txt')}, ''),
        () => children.execFileSync(process.execPath, [${at('guest/program.mjs')}]),
        () => new threads.Worker(${at('guest/program.mjs')}),
        () => process.kill(process.ppid, 0),
      ].map((attempt) => { try { return attempt(); } catch (error) { return error.code; } });
    }`);
    assert.deepEqual(result, ['its own', 'shared', ...Array(5).fill('ERR_ACCESS_DENIED'), 'forbidden']);
    assert.equal(existsSync(join(project.folder, 'guest/new.txt')), false);
  });

  it('reads, writes and passes on files, whose errors cross both ways', async () => {
    const list = randomBytes(600_000);
    const code = `async ({ files, jobs, jobId }, { Other }) => {
      const written = await files.write('copy', files.read('list'), { contentType: 'text/csv' });
      const other = await jobs.schedule(Other, {}, { files: { a: jobs.readFile(jobId, 'copy'), b: 'text' } });
      const breaking = async function* () { yield 'half'; throw Object.assign(new Error(), { code: 'own' }); };
      const calls = [files.write('half', breaking()), files.write('list', 'a'), files.read('none').toArray()];
      const codes = await Promise.all(calls.map((call) => call.catch((error) => error.code)));
      return { other, codes, size: written.size, names: (await files.list()).map(({ name }) => name) };
    }`;
    const { other, ...result } = await store.resultOf(code, { files: { list } });
    const codes = ['own', 'invalid_option', 'unknown_file'];
    assert.deepEqual(result, { codes, size: 600_000, names: ['list', 'copy'] });
    assert.ok(list.equals(await buffer(store.jobs.readFile(other, 'a'))));
  });

  it('reads a hundred files at once, and more in turn', async () => {
    const code = `async ({ files }) => {
      const read = () => files.read('list').toArray().then(String, (error) => error.code);
      const all = await Promise.all(Array.from({ length: 101 }, read));
      return [all[99], all[100], await read()];
    }`;
    assert.deepEqual(await store.resultOf(code, { files: { list: 'a' } }), ['a', 'rate_limited', 'a']);
  });

  it('is asked for no more of a file than the node can store', async () => {
    const code = `async ({ files }) => {
      let made = 0;
      const endless = function* () { for (;;) { made += 1; yield Buffer.alloc(256 * 1024); } };
      return files.write('endless', endless()).catch((error) => [error.code, made]);
    }`;
    assert.deepEqual(await store.resultOf(code), ['file_too_large', 5]);
  });

  it('has its secrets masked in what it prints, also after it has ended', async () => {
    const print = `({ data }) => { console.log('Now', data.key); setTimeout(() => console.error('Later', data.key), 20); }`;
    await Promise.all(['sk_live_one', 'sk_live_two'].map((key) => store.run(print, { data: { key } })));
    const printed = () =>
      host.logger.lines.map((line) => line.message).filter((text) => /^(Now|Later) /.test(text));
    await until(() => printed().length === 4);
    assert.deepEqual(printed().sort(), ['Later ••••', 'Later ••••', 'Now ••••', 'Now ••••']);
  });

  it("prints to the node's log under its name, and outlives a forgotten promise", async () => {
    await store.resultOf(
      `async () => { console.log('one\\ntwo'); Promise.reject('three'); await new Promise(setImmediate); }`,
      { type: 2 },
    );
    const printed = () => host.logger.lines.filter((line) => line.plugin === 'Retried');
    await until(() => printed().length === 3);
    assert.deepEqual(
      printed()
        .map(({ level, message }) => `${level} ${message}`)
        .sort(),
      ['info one', 'info two', "warn A promise that nothing awaits was rejected: 'three'"],
    );
  });
});
