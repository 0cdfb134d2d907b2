import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { defineJob, openPlatform, storejobs } from '../product.js';
import { BIN, serve } from '../served.js';
import { median, secondsFor, settleDatabase, times, waitUntil } from '../tools.js';

const REPEATS = 5;
const [DATE, TIME] = ['2099-03-09', '02:30'];
const LOCAL_TIME = `${DATE}T${TIME}`;
const CRON = { kind: 'cron', expression: '0 5 * * *' };

const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

const integration = { id: 'erp', name: 'ERP' };
const booking = defineJob(0, () => {}, { integration });
const report = defineJob(1, () => {}, {
  merchantsMay: ['see', 'run'],
  dataSchema: { type: 'object', properties: { note: { type: 'string' } } },
});
const review = defineJob(2, ({ step }) => step.waitForApproval('review', { question: 'Ship it?' }), {
  lookupFields: ['email'],
});
const long = defineJob(3, async ({ data, step }) => {
  for (let n = 1; n <= Number(data.steps); n += 1) await step.run(`step-${n}`, () => ({ n }));
  throw new storejobs.NonRetryableError('It is there to be retried.');
});
const PLUGINS = [booking, report, review, long];
const emailOf = (n) => `shopper${n}@example.com`;

/**
 * Each feature through each interface that has it. `n` counts the repeats, and `once` marks what has none. A page
 * redirects after a refusal too, so changes have `isDone`.
 */
const featuresOf = ({ store, platform, api, page, command, file, note, reviews, longs }) => ({
  'to plan a run': {
    library: () => store.jobs.schedule(report, { note }, { runAtLocal: LOCAL_TIME }),
    API: () => api('/jobs', { jobTypeId: report.jobTypeId, data: { note }, runAtLocal: LOCAL_TIME }),
    page: () => page(`/run/${report.jobTypeId}`, { field_note: note, when: 'later', date: DATE, time: TIME }),
    command: () => command('schedule', report.name, `note=${note}`, '--at-local', LOCAL_TIME),
    isDone: async () => (await store.jobs.list({ job: report, state: 'scheduled' })).jobs.length === REPEATS,
  },
  'to add a schedule': {
    library: (n) => store.schedules.addOrUpdate(`report-${n}`, report, CRON, { note }),
    API: () => api('/schedules', { jobTypeId: report.jobTypeId, schedule: CRON, data: { note } }),
    page: () => page(`/new-schedule/${report.jobTypeId}`, { ...CRON, field_note: note }),
    command: () => command('schedules', 'add', report.name, 'cron', CRON.expression, '-d', `note=${note}`),
    isDone: async () => (await store.schedules.list()).length === REPEATS,
  },
  'to look a job up': {
    library: (n) => store.jobs.list({ search: emailOf(n) }),
    API: (n) => api(`/jobs?search=${emailOf(n)}`),
    page: (n) => page(`/jobs?q=${emailOf(n)}`),
    command: (n) => command('jobs', 'list', '--search', emailOf(n)),
  },
  'to list approvals': {
    API: () => api('/approvals'),
    page: () => page('/approvals'),
    command: () => command('approvals', 'list'),
  },
  'to approve': {
    library: (n) => store.jobs.decide(reviews[n], 'review', { approved: true, by: 'Benchmark' }),
    API: (n) => api(`/jobs/${reviews[n]}/decide`, { step: 'review', approved: true }),
    page: (n) => page('/approvals', { job: reviews[n], step: '1', decision: 'approve' }),
    command: (n) => command('approvals', 'approve', reviews[n]),
    isDone: async () => (await store.jobs.get(reviews[0])).steps[0].state === 'succeeded',
  },
  'to show steps': {
    library: (n) => store.jobs.get(longs[n]),
    API: (n) => api(`/jobs/${longs[n]}`),
    page: (n) => page(`/jobs/${longs[n]}`),
    command: (n) => command('jobs', 'show', longs[n]),
  },
  'to retry from a step': {
    library: (n) => store.jobs.retry(longs[n], { fromStep: 'step-2' }),
    API: (n) => api(`/jobs/${longs[n]}/retry`, { fromStep: 'step-2' }),
    page: (n) => page(`/jobs/${longs[n]}/retry-from`, { step: '2', confirmed: 'yes' }),
    command: (n) => command('jobs', 'retry', longs[n], '--from-step', 'step-2'),
    isDone: async () => (await store.jobs.get(longs[0])).state === 'enqueued',
  },
  'to preview an erasure': {
    library: (n) => store.erasures.preview({ values: [emailOf(n)] }),
    API: (n) => api('/erasures/preview', { values: [emailOf(n)] }),
    page: (n) => page('/erasures', { values: emailOf(n) }),
    command: (n) => command('erase', emailOf(n)),
  },
  'to export': {
    library: () => pipeline(platform.tenants.export('store-0'), createWriteStream(file)),
    command: () => command('stores', 'export', 'store-0', file),
    once: true,
  },
  'to uninstall': {
    library: () => store.integrations.uninstall('erp'),
    API: () => api('/integrations/erp/uninstall', {}),
    page: () => page('/integrations/erp/uninstall', { confirmed: 'yes' }),
    command: () => command('integrations', 'uninstall', 'erp', '--yes'),
    isDone: async () => (await store.jobs.list({ job: booking, state: 'scheduled' })).jobs.length === 0,
    once: true,
  },
  'to import': {
    before: () => platform.tenants.remove('store-0'),
    library: () => platform.tenants.import(createReadStream(file)),
    command: () => command('stores', 'import', file),
    once: true,
  },
});

/** Leaves the store with open approvals, failed jobs of many steps, and waiting jobs of an integration. */
async function seed(url, { jobs, steps }) {
  const { platform, stores, sql } = await openPlatform(url, PLUGINS, 1, { logger: SILENT });
  const [store] = stores;
  const customers = times(jobs, (n) => ({ email: emailOf(n) }));
  await store.integrations.install('erp');
  await store.jobs.scheduleMany(booking, customers, { delayMs: 86_400_000 });
  const reviews = await store.jobs.scheduleMany(review, customers);
  const longs = await store.jobs.scheduleMany(
    long,
    times(REPEATS, () => ({ steps: String(steps) })),
  );
  await platform.start();
  const busy = ['ready', 'running', 'lookup_backlog'].map((table) => `SELECT FROM storejobs.${table}`);
  await waitUntil(async () => (await sql(`${busy.join(' UNION ALL ')} LIMIT 1`)).length === 0, 100);
  await platform.stop();
  return { reviews, longs };
}

/** The three interfaces besides the library. A form's time includes the page that it leads to. */
async function clientsOf(platform, url, cwd) {
  const { origin, headers } = await serve(platform);
  async function send(path, options) {
    const response = await fetch(origin + path, options);
    const text = await response.text();
    assert.ok(response.ok, `${path}: ${response.status} ${text}`);
  }
  const csrf = 'benchmark';
  return {
    api: (path, body) =>
      send(`/api/v1${path}`, {
        headers: { ...JSON.parse(headers), 'Content-Type': 'application/json' },
        ...(body && { method: 'POST', body: JSON.stringify(body) }),
      }),
    page: (path, fields) =>
      send(`/manage/monitor/jobs/stores/store-0${path}`, {
        headers: { cookie: `storejobs_csrf=${csrf}` },
        ...(fields && { method: 'POST', body: new URLSearchParams({ csrf, ...fields }) }),
      }),
    command: (...args) =>
      promisify(execFile)(process.execPath, [BIN, ...args], {
        cwd,
        env: { ...process.env, DATABASE_URL: url },
      }),
  };
}

async function measure(url, way, size) {
  const seeded = await seed(url, size);
  await settleDatabase(url);
  const { platform } = await openPlatform(url, PLUGINS, 0);
  const cwd = await mkdtemp(join(tmpdir(), 'storejobs-bench-'));
  try {
    await writeFile(join(cwd, 'package.json'), '{}');
    const features = featuresOf({
      ...seeded,
      ...(await clientsOf(platform, url, cwd)),
      platform,
      store: platform.forTenant('store-0'),
      file: join(cwd, 'store-0.export'),
      note: 'x'.repeat(size.noteLength),
    });
    const figures = {};
    for (const [name, feature] of Object.entries(features)) {
      if (!feature[way]) continue;
      await feature.before?.();
      const seconds = [];
      for (let n = 0; n < (feature.once ? 1 : REPEATS); n += 1)
        seconds.push(await secondsFor(() => feature[way](n)));
      assert.ok((await feature.isDone?.()) ?? true, `It failed ${name}.`);
      figures[`ms ${name}`] = 1000 * median(seconds);
    }
    return figures;
  } finally {
    await rm(cwd, { recursive: true });
    await platform.stop();
  }
}

export const features = Object.entries({
  small: { jobs: 10, steps: 5, noteLength: 20 },
  large: { jobs: 50_000, steps: 10_000, noteLength: 60_000 },
}).map(([name, size]) => ({
  name: `features-${name}`,
  title:
    `one call at a time, with ${size.jobs} open approvals, as many waiting jobs of an integration, ` +
    `jobs of ${size.steps} steps and data of ${size.noteLength} characters`,
  contenders: ['library', 'API', 'page', 'command'],
  lowerIsBetter: true,
  run: (url, way) => measure(url, way, size),
}));
