import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { defineJob, inState, rejectsWith, usePlatforms } from '../support/platform.js';

describe('middleware', () => {
  const open = usePlatforms();

  it("wraps scheduling and running in order, and carries the host's context between them", async () => {
    const requests = new AsyncLocalStorage();
    const steps = [];
    const tracing = {
      schedule(call, next) {
        steps.push(`schedule ${call.tenantId} ${call.name} ${call.data.length}`);
        call.context.requestId = requests.getStore();
        return next();
      },
      execute: ({ jobData }, next) => requests.run(jobData.context.requestId, next),
    };
    const logging = {
      async execute({ name }, next) {
        steps.push(`before ${name} ${requests.getStore()}`);
        return `${await next()}!`;
      },
    };
    const job = defineJob(() => requests.getStore());
    const { jobs } = await open({ plugins: [job], middleware: [tracing, logging], start: true });

    const id = await requests.run('r-1', () => jobs.schedule(job));
    assert.equal((await inState(jobs, id, 'succeeded')).result, 'r-1!');
    assert.deepEqual(steps, ['schedule acme Test job 1', 'before Test job r-1']);
    assert.equal(await requests.run('r-2', () => jobs.request(job)), 'r-2!');
    let member;
    await requests.run('r-3', () => jobs.batch(async (batch) => (member = await batch.schedule(job))));
    assert.equal((await inState(jobs, member, 'succeeded')).result, 'r-3!');
  });

  it("is the only way that a caller's context reaches a job", async () => {
    const requests = new AsyncLocalStorage();
    const job = defineJob(() => requests.getStore() ?? 'none');
    const { jobs } = await open({ plugins: [job], start: true });
    for (let n = 0; n < 5; n += 1)
      assert.equal(await requests.run('secret', () => jobs.request(job)), 'none');
  });

  it('can refuse a call, but cannot drop a job in silence', async () => {
    const job = defineJob(undefined, { retry: { maxAttempts: 1 } });
    const middleware = [
      {
        schedule({ data: [{ act }], context }, next) {
          if (act === 'refuse') throw Object.assign(new Error('Not today'), { code: 'own' });
          if (act === 'bad context') context.user = 7;
          return act === 'skip' ? [] : next();
        },
        execute() {},
      },
    ];
    const { jobs } = await open({ plugins: [job], middleware, start: true });
    await rejectsWith('own', jobs.schedule(job, { act: 'refuse' }));
    await rejectsWith('invalid_data', jobs.schedule(job, { act: 'bad context' }), /context.*'user'/);
    await rejectsWith('invalid_config', jobs.schedule(job, { act: 'skip' }), /without calling next/);
    assert.match((await inState(jobs, await jobs.schedule(job), 'failed')).error, /without calling next/);
    await rejectsWith('invalid_config', open({ middleware: [() => {}] }), /"middleware"/);
  });
});
