import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { isJob, isRecurring, pluginProblems } from '../../platform/plugins/check-plugin.js';
import { compileDataSchema } from '../../platform/plugins/data-schema.js';
import { assertLines } from './plugin-project.js';

const job = { jobTypeId: '0B6F1C52-7d0e-4c0a-9a53-2f6f4f1d8e11', name: 'Job', description: '', execute() {} };
const recurring = { defaultSchedule: { kind: 'daily', time: '04:00' }, supportedContext: 'Service' };
const inProcess = { ...recurring, supportedContext: 'InProcess' };
const DAY_MS = 86_400_000;

describe('checking a plugin', () => {
  it('accepts a job with every optional member', () => {
    const retry = { maxAttempts: 1, delayMs: () => 0 };
    const limits = { concurrency: 1, rate: { max: 1e6, perMs: 31 * DAY_MS }, globalConcurrency: 1e6 };
    const data = { dataSchema: { required: ['id'] }, secretFields: ['id'], merchantsMay: ['see', 'run'] };
    assert.deepEqual(pluginProblems({ ...job, ...data, retry, limits, timeoutMs: 2 ** 40 }), []);
  });

  it('accepts a recurring job with every optional member', () => {
    const bounds = { scope: 'platform', editable: false, minIntervalMs: DAY_MS };
    for (const missedRuns of ['once', 'skip', { all: 1 }, { all: 100 }]) {
      assert.deepEqual(pluginProblems({ ...job, ...recurring, ...bounds, missedRuns, dataSchema: {} }), []);
    }
  });

  it('wants both start and stop of a hosted service, and neither of a job', () => {
    const plain = { name: 'Service', description: '' };
    assert.deepEqual(pluginProblems({ ...plain, start() {}, stop() {} }), []);
    assertLines(pluginProblems({ ...plain, start() {} }), [/^stop is missing/]);
    assertLines(pluginProblems({ ...plain, start: true, stop() {} }), [/^start is true/]);
    assert.deepEqual(pluginProblems({ ...job, start() {} }), []);
  });

  const faults: [object, RegExp][] = [
    [{ jobTypeId: 'send-receipt' }, /^jobTypeId is 'send-receipt': it must be a UUID/],
    [{ jobTypeId: `${job.jobTypeId}\n` }, /^jobTypeId is /],
    [{ name: ' ' }, /^name is ' '/],
    [{ description: 5 }, /^description is 5/],
    [{ execute: undefined }, /^execute is missing/],
    [{ initialize: true }, /^initialize is true/],
    [{ retry: 3 }, /^retry is 3: it must be an object/],
    [{ retry: { maxAttempts: 0 } }, /^retry.maxAttempts is 0/],
    [{ retry: { maxAttempts: 1.5 } }, /^retry.maxAttempts is 1.5/],
    [{ retry: { delayMs: NaN } }, /^retry.delayMs is NaN/],
    [{ retry: { attempts: 3 } }, /^retry.attempts is unknown/],
    [{ timeoutMs: '5000' }, /^timeoutMs is '5000'/],
    [
      { merchantsMay: 'see' },
      /^merchantsMay is 'see': it must be a list with any of 'see', 'retry', 'cancel'/,
    ],
    [{ merchantsMay: ['see', 'delete'] }, /^merchantsMay is \[ 'see', 'delete' \]/],
    [{ timeoutMs: 0 }, /^timeoutMs is 0/],
    [{ dataSchema: { type: 'text' } }, /^dataSchema is not valid/],
    [{ dataSchema: { requried: ['id'] } }, /^dataSchema is not valid: .*requried/],
    [{ dataSchema: { $async: true } }, /^dataSchema is not valid: "\$async"/],
    [{ supportedContext: 'Service' }, /^defaultSchedule is missing/],
    [{ defaultSchedule: recurring.defaultSchedule }, /^supportedContext is missing/],
    [{ ...recurring, supportedContext: 'Web' }, /^supportedContext is 'Web'/],
    [{ ...recurring, defaultSchedule: { kind: 'daily', time: '25:00' } }, /^defaultSchedule .*25:00/],
    [{ ...recurring, scope: 'store' }, /^scope is 'store': it must be 'tenant' or 'platform'/],
    [{ ...recurring, editable: 'no' }, /^editable is 'no'/],
    [{ ...recurring, minIntervalMs: -1 }, /^minIntervalMs is -1/],
    [{ ...recurring, minIntervalMs: DAY_MS + 1 }, /^minIntervalMs is 86400001: it must be at most 86400000/],
    [{ ...recurring, missedRuns: 'all' }, /^missedRuns is 'all': .*\{ all: 10 \}/],
    [{ ...recurring, missedRuns: { all: 0 } }, /^missedRuns.all is 0/],
    [{ ...recurring, missedRuns: { all: 101 } }, /^missedRuns.all is 101: .* from 1 to 100/],
    [{ ...recurring, missedRuns: { all: 2, max: 3 } }, /^missedRuns is /],
    [
      { ...recurring, dataSchema: { required: ['id'] } },
      /^dataSchema refuses .*"id" is required.*addOrUpdate/,
    ],
    [{ ...inProcess, missedRuns: 'once' }, /^missedRuns has no effect/],
    [{ ...inProcess, limits: { concurrency: 1 } }, /^limits has no effect/],
    [{ secretFields: 'token' }, /^secretFields is 'token': it must be a list/],
    [{ secretFields: ['token', ''] }, /^secretFields is /],
    [{ limits: 2 }, /^limits is 2: it must be an object/],
    [{ limits: { concurrency: 0 } }, /^limits.concurrency is 0/],
    [{ limits: { globalConcurrency: 1_000_001 } }, /^limits.globalConcurrency .* from 1 to 1,000,000/],
    [{ limits: { concurency: 2 } }, /^limits.concurency is unknown: .* concurrency, rate, global/],
    [{ limits: { rate: 10 } }, /^limits.rate is 10/],
    [{ limits: { rate: { max: 10 } } }, /^limits.rate.perMs is missing/],
    [{ limits: { rate: { max: 0.5, perMs: 1 } } }, /^limits.rate.max is 0.5/],
    [{ limits: { rate: { max: 1, perMs: 32 * DAY_MS } } }, /^limits.rate.perMs .* 31 days/],
    [{ limits: { rate: { max: 1, perMs: 1, burst: 2 } } }, /^limits.rate.burst is unknown/],
  ];
  for (const [fault, message] of faults) {
    it(`refuses ${inspect(fault, { breakLength: Infinity })}`, () => {
      assertLines(pluginProblems({ ...job, ...fault }), [message]);
    });
  }

  it('describes, and never throws on, any value of any member', () => {
    const members = [
      ...Object.keys({ ...job, ...recurring }),
      ...'retry timeoutMs dataSchema secretFields limits scope editable minIntervalMs missedRuns'.split(' '),
    ];
    fc.assert(
      fc.property(fc.constantFrom(...members), fc.anything({ withBigInt: true }), (member, value) => {
        const problems = pluginProblems({ ...job, ...recurring, [member]: value });
        return problems.every((problem) => problem.startsWith(member));
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it('tells jobs and recurring jobs from other plugins', () => {
    const plugins = [{ name: 'Plain', description: '' }, job, { ...job, ...recurring }];
    assert.deepEqual(plugins.map(isJob), [false, true, true]);
    assert.deepEqual(plugins.map(isRecurring), [false, false, true]);
  });
});

describe('a data schema', () => {
  const schema = {
    $id: 'order',
    type: 'object',
    required: ['orderId'],
    additionalProperties: false,
    properties: {
      orderId: { type: 'string', pattern: '^\\d+$' },
      email: { type: 'string', format: 'email' },
      speed: { enum: ['fast', 'slow'], default: 'slow' },
    },
  };

  it('passes good data and leaves it as it is', () => {
    const data = { orderId: '1', email: 'ada@example.com' };
    assert.equal(compileDataSchema(schema)(data), undefined);
    assert.deepEqual(data, { orderId: '1', email: 'ada@example.com' });
  });

  it('names the field and the cause, and not the value', () => {
    const check = compileDataSchema(schema);
    assert.equal(check({}), '"orderId" is required');
    assert.equal(check({ orderId: 'secret' }), '"orderId" must match pattern "^\\d+$"');
    assert.equal(check({ orderId: '1', email: 'secret' }), '"email" must match format "email"');
    assert.equal(check({ orderId: '1', speed: 'secret' }), '"speed" must be one of "fast", "slow"');
    assert.equal(check({ orderId: '1', token: 'secret' }), '"token" is not a field of this job');
  });

  it('is not disturbed by another with the same $id', () => {
    const [first, second] = [schema, { $id: 'order', required: ['sku'] }].map(compileDataSchema);
    assert.equal(first({ orderId: '1' }), undefined);
    assert.equal(second({ orderId: '1' }), '"sku" is required');
  });

  it('may be written for a later draft', () => {
    for (const draft of ['2019-09', '2020-12']) {
      const $schema = `https://json-schema.org/draft/${draft}/schema`;
      const check = compileDataSchema({ $schema, dependentRequired: { city: ['country'] } });
      assert.match(check({ city: 'Izmir' }), /country/);
    }
  });
});
