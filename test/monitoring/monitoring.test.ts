import assert from 'node:assert/strict';
import { context, propagation, SpanStatusCode, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import Koa from 'koa';
import request from 'supertest';
import { createMonitoring } from '../../admin/monitoring.js';
import { JobSchedule } from '../../platform/index.js';
import { defineJob, defineRecurring, gate, inState, times, usePlatforms } from '../support/platform.js';
import { startProxy } from '../support/proxy.js';
import { until } from '../support/until.js';

const metricsToken = 'a-token-for-the-scraper';
const serve = (platform, options = {}) =>
  request(new Koa().use(createMonitoring(platform, options)).callback());

describe('metrics', () => {
  const open = usePlatforms();

  it('give depth, wait, run time, failures and lateness by job type, and name no store', async () => {
    const failing = defineJob(() => Promise.reject(new Error('No')), {
      name: 'Say "no"',
      retry: { maxAttempts: 3, delayMs: 0 },
    });
    const sweep = defineRecurring(JobSchedule.cron('0 4 29 2 *'), undefined, { name: 'Sweep' });
    const unserved = defineJob(undefined, { name: 'Unserved' });
    const { jobs, schedules, database, sql } = await open({ plugins: [failing, sweep, unserved] });
    const { platform } = await open({ database, plugins: [failing, sweep], start: true });
    await jobs.scheduleMany(unserved, times(4));
    await jobs.schedule(unserved, {}, { delayMs: 1e6 });
    await sql(
      "UPDATE storejobs.ready SET run_at = now() - interval '1 hour', created_at = now() - interval '1 hour'",
    );
    await inState(jobs, await jobs.schedule(failing), 'failed');
    await inState(jobs, await schedules.trigger(sweep), 'succeeded');

    const { text, type } = await serve(platform, { metricsToken })
      .get('/metrics')
      .auth(metricsToken, { type: 'bearer' })
      .expect(200);
    assert.equal(type, 'text/plain');
    for (const line of [
      'storejobs_jobs{job_type="Unserved",state="enqueued"} 4',
      'storejobs_jobs{job_type="Unserved",state="scheduled"} 1',
      'storejobs_run_seconds_count{job_type="Say \\"no\\""} 3',
      'storejobs_failures_total{job_type="Say \\"no\\"",final="false"} 2',
      'storejobs_failures_total{job_type="Say \\"no\\"",final="true"} 1',
      'storejobs_schedule_lateness_seconds_count{job_type="Sweep"} 1',
      'storejobs_run_seconds_bucket{le="1800",job_type="Sweep"} 1',
      'storejobs_run_seconds_bucket{le="+Inf",job_type="Sweep"} 1',
      'storejobs_database_up 1',
    ]) {
      assert.ok(text.split('\n').includes(line), `${line} is missing from\n${text}`);
    }
    assert.match(text, /^storejobs_oldest_wait_seconds\{job_type="Unserved"\} 36\d\d/m);
    assert.doesNotMatch(text, /acme/);
  });

  it('begin at 0, so that an increase shows the first failure', async () => {
    const { platform } = await open({
      plugins: [defineRecurring(JobSchedule.daily('04:00'), undefined, { name: 'New' })],
    });
    const lines = (await platform.metrics()).split('\n');
    for (const series of [
      'storejobs_failures_total{job_type="New",final="true"}',
      'storejobs_failures_total{job_type="New",final="false"}',
      'storejobs_run_seconds_count{job_type="New"}',
      'storejobs_schedule_lateness_seconds_count{job_type="New"}',
    ]) {
      assert.ok(lines.includes(`${series} 0`), `${series} is missing`);
    }
  });

  it("are refused without the token or the host's consent", async () => {
    const { platform } = await open();
    await serve(platform).get('/metrics').auth(metricsToken, { type: 'bearer' }).expect(401);
    await serve(platform, { metricsToken }).get('/metrics').auth('wrong', { type: 'bearer' }).expect(401);
    const authorize = (ctx) => ctx.get('X-Role') === 'operator';
    await serve(platform, { authorize }).get('/metrics').expect(401);
    await serve(platform, { authorize }).get('/metrics').set('X-Role', 'operator').expect(200);
    assert.throws(() => createMonitoring(platform, { metricsToken: '' }), { code: 'invalid_config' });
  });
});

describe('health', () => {
  const open = usePlatforms();

  it('is always live, and ready only while started and in reach of the database', async () => {
    const { opened, open: finishStarting } = gate();
    const slow = { name: 'Slow', description: '', start: () => opened, stop() {} };
    const proxy = await startProxy((await open()).database);
    const { platform } = await open({ database: proxy.url, plugins: [slow] });
    const app = () => serve(platform, { metricsToken });

    const starting = platform.start();
    await app().get('/health/ready').expect(503, { ready: false, reason: 'starting' });
    finishStarting();
    await starting;
    await app().get('/health/ready').expect(200, { ready: true });

    await proxy.close();
    await app().get('/health/ready').expect(503, { ready: false, reason: 'database_unavailable' });
    await app().get('/health/live').expect(200, { live: true });
    assert.match(await platform.metrics(), /^storejobs_database_up 0$/m);
    await platform.stop({ timeoutMs: 0 });
    await app().get('/health/ready').expect(503, { ready: false, reason: 'stopping' });
  });
});

describe('tracing', () => {
  const open = usePlatforms();
  const exporter = new InMemorySpanExporter();
  before(() => new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register());
  afterEach(() => exporter.reset());
  after(() => {
    for (const api of [trace, context, propagation]) api.disable();
  });

  it('carries the trace from schedule and publish to the run, in another process', async () => {
    const receipt = defineJob(() => trace.getActiveSpan().spanContext().traceId, {
      name: 'Receipt',
      subscriptions: [{ topic: 'order.#' }],
    });
    const failing = defineJob(() => Promise.reject(new RangeError('Secret')), {
      name: 'Failing',
      retry: { maxAttempts: 1 },
    });
    const { database } = await open({ plugins: [receipt, failing], start: true });
    const { jobs, events } = await open({ database });

    const { traceId, ids } = await trace.getTracer('shop').startActiveSpan('checkout', async (span) => {
      await jobs.schedule(failing);
      return {
        traceId: span.spanContext().traceId,
        ids: [await jobs.schedule(receipt), ...(await events.publish('order.7.paid'))],
      };
    });
    for (const id of ids) assert.equal((await inState(jobs, id, 'succeeded')).result, traceId);

    await until(() => exporter.getFinishedSpans().length === 6);
    const spans = exporter.getFinishedSpans();
    const parentOf = (span) =>
      spans.find((each) => each.spanContext().spanId === span.parentSpanContext.spanId)?.name;
    const runs = spans.filter(({ name }) => name.startsWith('process'));
    assert.deepEqual(runs.map((span) => `${parentOf(span)} > ${span.name}`).sort(), [
      'publish default > process Receipt',
      'schedule Failing > process Failing',
      'schedule Receipt > process Receipt',
    ]);
    const operations = spans.map(
      ({ attributes }) =>
        `${attributes['messaging.operation.name']} ${attributes['messaging.operation.type']}`,
    );
    assert.deepEqual(new Set(operations), new Set(['schedule send', 'publish send', 'process process']));
    const failed = runs.find(({ name }) => name === 'process Failing');
    assert.deepEqual(
      [failed.status, failed.attributes['error.type']],
      [{ code: SpanStatusCode.ERROR }, 'RangeError'],
    );
  });

  it("masks a secret in the name of a run's error", async () => {
    const job = defineJob(({ data }) => Promise.reject({ name: `Refused ${data.key}` }), {
      name: 'Refused',
      secretFields: ['key'],
    });
    const { jobs } = await open({ plugins: [job], start: true });
    await jobs.schedule(job, { key: 'hunter22' });
    const span = await until(() =>
      exporter.getFinishedSpans().find(({ name }) => name === 'process Refused'),
    );
    assert.equal(span.attributes['error.type'], 'Refused ••••');
  });
});
