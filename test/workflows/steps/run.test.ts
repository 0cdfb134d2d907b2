import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { NonRetryableError, RetryLaterError, StepError } from '../../../platform/index.js';
import { aborted, defineJob, gate, inState, times, usePlatforms } from '../../support/platform.js';
import { statesOf } from '../../support/steps.js';
import { until } from '../../support/until.js';

describe('step.run', () => {
  const open = usePlatforms();

  async function runOnce(execute, more = {}, state = 'succeeded', options = {}) {
    const job = defineJob(execute, more);
    const opened = await open({ plugins: [job], start: true, ...options });
    return inState(opened.jobs, await opened.jobs.schedule(job), state);
  }

  it('does finished work once through the job’s retries, and gives results after a trip through JSON', async () => {
    const [ran, given] = [[], []];
    const job = await runOnce(
      async ({ step, attempt }) => {
        given.push(await step.run('a', () => (ran.push('a'), { at: new Date(0), none: undefined })));
        given.push(await step.run('b', async () => void ran.push('b')));
        if (attempt < 3) throw new Error('Not yet');
      },
      { retry: { delayMs: 1 } },
    );
    assert.deepEqual(ran, ['a', 'b']);
    assert.deepEqual(given, times(3, () => [{ at: '1970-01-01T00:00:00.000Z' }, undefined]).flat());
    assert.deepEqual(statesOf(job), { a: 'succeeded', b: 'succeeded' });
    assert.ok(job.steps.every(({ startedAt, endedAt, attempts }) => startedAt <= endedAt && attempts === 1));
  });

  it('gives each step its own attempts and key, and uses none of the job’s', async () => {
    const seen = [];
    const flaky = (name) => (context) => {
      seen.push([name, context.attempt, context.idempotencyKey]);
      if (seen.length === 1) throw new RetryLaterError(1);
      if (context.attempt < 3) throw new Error('Busy');
    };
    const job = await runOnce(
      async ({ step }) => {
        await step.run('a', flaky('a'));
        await step.run('b', flaky('b'), { retry: { delayMs: 0 } });
      },
      { retry: { maxAttempts: 3, delayMs: 2 } },
    );
    assert.equal(seen.map(([name, attempt]) => name + attempt).join(), 'a1,a1,a2,a3,b1,b2,b3');
    assert.equal(new Set(seen.map(([, , key]) => key)).size, 2);
    assert.deepEqual([job.attempts, ...job.steps.map((step) => step.attempts)], [1, 3, 3]);
  });

  it('gives a final error that is the same on every replay, and fails the job at once if it is not caught', async () => {
    const caught = [];
    let calls = 0;
    const decline = () => {
      calls += 1;
      throw Object.assign(new TypeError('Declined', { cause: new Error('Bank') }), { code: 'card' });
    };
    const job = await runOnce(
      async ({ step }) => {
        await step
          .run('a', decline, { retry: { maxAttempts: 2, delayMs: 0 } })
          .catch((error) => caught.push(error));
        await step.sleep('nap', 5);
        await step.run('b', () => Promise.reject(new NonRetryableError('No')));
      },
      {},
      'failed',
    );
    const seen = ({ name, message, code, step, stack }) => ({ name, message, code, step, stack });
    assert.equal(calls, 2);
    assert.ok(caught.length >= 2 && caught.every((error) => error instanceof StepError));
    assert.deepEqual(seen(caught[0]), seen(caught.at(-1)));
    assert.deepEqual(
      [caught[0].name, caught[0].message, caught[0].code, caught[0].step],
      ['TypeError', 'Declined', 'card', 'a'],
    );
    assert.deepEqual([job.attempts, job.error, job.steps[0].error], [1, 'No', 'Declined']);
  });

  it('runs a step that a shutdown cut short again with the same key, on code that has added and reordered steps', async () => {
    const [ran, keys] = [[], []];
    const before = defineJob(async ({ step }) => {
      await step.run('a', () => ran.push('a'));
      await step.run('b', () => ran.push('b'));
      await step.run('dropped', () => ran.push('dropped'));
      await step.run('c', ({ idempotencyKey, signal }) => (keys.push(idempotencyKey), aborted(signal)));
    });
    const execute = async ({ step }) => [
      await step.run('b', () => ran.push('b')),
      await step.run('new', () => ran.push('new')),
      await step.run('a', () => ran.push('a')),
      await step.run('c', ({ idempotencyKey, attempt }) => (keys.push(idempotencyKey), attempt)),
    ];
    const first = await open({ plugins: [before], start: true });
    const id = await first.jobs.schedule(before);
    await until(async () => (await first.jobs.get(id)).steps.at(-1)?.state === 'running');
    await first.platform.stop({ timeoutMs: 200 });
    const { jobs } = await open({ database: first.database, plugins: [{ ...before, execute }], start: true });
    assert.deepEqual((await inState(jobs, id, 'succeeded')).result, [2, 4, 1, 1]);
    assert.deepEqual(ran, ['a', 'b', 'dropped', 'new']);
    assert.deepEqual(keys, [keys[0], keys[0]]);
  });

  it('stores nothing of a node that has lost the job, and starts no further step there', async () => {
    const [entered, release, ran] = [gate(), gate(), []];
    const job = defineJob(async ({ step }) => {
      await step.run('a', async () => (entered.open(), release.opened));
      await step.run('b', () => ran.push('b'));
    });
    const { jobs, sql, platform } = await open({ plugins: [job], start: true });
    const id = await jobs.schedule(job);
    await entered.opened;
    await sql('UPDATE storejobs.running SET claim = claim + 1000');
    release.open('late');
    await until(async () =>
      /^storejobs_run_seconds_count\S* 1$|_count\{job_type="Test job"\} 1$/m.test(await platform.metrics()),
    );
    assert.deepEqual(
      [ran, (await jobs.get(id)).steps.filter(({ state }) => state === 'succeeded')],
      [[], []],
    );
  });

  it('has the same winner of a race on every replay, however deep the promises are', async () => {
    const winners = [];
    const second = gate();
    await runOnce(async ({ step }) => {
      const slow = step.run('slow', () => second.opened).then(() => 'slow');
      const quick = step
        .run('quick', () => 'quick')
        .then((value) => value)
        .then((value) => value)
        .then((value) => value);
      winners.push(await Promise.race([slow, quick]));
      second.open();
      await slow;
      await step.sleep('nap', 5);
    });
    assert.ok(winners.length >= 2);
    assert.deepEqual([...new Set(winners)], ['quick']);
  });

  it('lets a sleep win a race against work, whose signal then aborts', async () => {
    const stopped = gate();
    const job = await runOnce(({ step }) =>
      Promise.race([
        step.run('slow', ({ signal }) => aborted(signal).then(stopped.open)),
        step.sleep('deadline', 20).then(() => 'late'),
      ]),
    );
    await stopped.opened;
    assert.equal(job.result, 'late');
  });

  it('times out one attempt, and abandons work that ignores its signal', async () => {
    const job = await runOnce(
      async ({ step }) => {
        await step.run('heeds', ({ signal, attempt }) => attempt === 1 && aborted(signal), {
          timeoutMs: 20,
          retry: { delayMs: 0 },
        });
        await step.run('ignores', () => new Promise(() => {}), { timeoutMs: 20 });
      },
      {},
      'failed',
      { abortGraceMs: 30 },
    );
    assert.deepEqual(
      job.steps.map(({ attempts }) => attempts),
      [2, 1],
    );
    assert.match(job.error, /step 'ignores' timed out after 20 ms. It ignored its signal/);
  });

  for (const [misuse, execute, message] of [
    [
      'a name used twice',
      async ({ step }) => [await step.run('a', () => 1), await step.sleep('a', 1)],
      /'a' is used twice/,
    ],
    [
      'a step in a step',
      ({ step }) => step.run('a', () => sleep(1).then(() => step.run('b', () => 1))),
      /'b' was called inside the step 'a'/,
    ],
    [
      'too many steps',
      ({ step }) => Promise.all(times(10_001, (n) => step.run(`s${n}`, () => n))),
      /at most 10000 steps/,
    ],
    [
      'a result that is too large',
      ({ step }) => step.run('a', () => 'x'.repeat(2_000_000)),
      /did its work, but its result cannot be kept/,
    ],
    ['a misspelt option', ({ step }) => step.run('a', () => 1, { retries: 1 }), /no option 'retries'/],
    [
      'a sleep of over a year',
      ({ step }) => step.sleep('a', new Date(Date.now() + 4e10)),
      /more than a year/,
    ],
    [
      'a match on undefined',
      ({ step, data }) => step.waitForEvent('a', { topic: 'a', match: { id: data.id } }),
      /match.id" must be a string/,
    ],
  ]) {
    it(`fails the job at once for ${misuse}`, async () => {
      const job = await runOnce(execute, {}, 'failed');
      assert.match(job.error, message);
      assert.equal(job.attempts, 1);
    });
  }

  it('takes each step through the middleware in the job’s context, and lets `execute` end when the job parks', async () => {
    const [seen, context] = [[], new AsyncLocalStorage()];
    const middleware = {
      execute: (_run, next) => context.run('job', next).finally(() => seen.push('left')),
      step: ({ step, attempt }, next) => (seen.push(`${step} ${attempt} ${context.getStore()}`), next()),
    };
    await runOnce(
      async ({ step }) => {
        await step.run('a', () => 1);
        await step.invoke('self', 'nothing').catch(() => {});
        await step.run('b', ({ attempt }) => assert.equal(attempt, 2), { retry: { delayMs: 30 } });
      },
      {},
      'succeeded',
      { middleware: [middleware] },
    );
    assert.deepEqual(seen, ['a 1 job', 'b 1 job', 'left', 'b 2 job', 'left']);
  });

  describe('with a transaction', () => {
    async function withLedger(execute) {
      const job = defineJob((jobData) => execute(jobData, opened.platform.knex), { retry: { delayMs: 5 } });
      const opened = await open({ plugins: [job], start: true });
      await opened.sql('CREATE TABLE ledger (entry text)');
      const ended = await inState(opened.jobs, await opened.jobs.schedule(job), 'succeeded');
      return {
        ...ended,
        ledger: (await opened.sql('SELECT entry FROM ledger ORDER BY 1')).map(({ entry }) => entry),
      };
    }
    const book =
      (entry) =>
      async ({ transaction, attempt }) => {
        await transaction('ledger').insert({ entry: `${entry} ${attempt}` });
        if (attempt === 1) throw new Error('Half done');
        return attempt;
      };

    it('commits each attempt’s work with the step, or not at all', async () => {
      const job = await withLedger(async ({ step }, knex) => [
        await step.run('own', book('own'), { transaction: knex }),
        await knex.transaction((transaction) => step.run('open', book('open'), { transaction }), {
          isolationLevel: 'repeatable read',
        }),
      ]);
      assert.deepEqual([job.ledger, job.result, job.attempts], [['open 2', 'own 2'], [2, 2], 1]);
    });

    it('does the step again if the job’s transaction rolls back after it', async () => {
      let ran = 0;
      const job = await withLedger(({ step, attempt }, knex) =>
        knex.transaction(async (transaction) => {
          await step.run('a', () => transaction('ledger').insert({ entry: `run ${(ran += 1)}` }), {
            transaction,
          });
          if (attempt === 1) throw new Error('After the step');
        }),
      );
      assert.deepEqual(job.ledger, ['run 2']);
    });
  });
});
