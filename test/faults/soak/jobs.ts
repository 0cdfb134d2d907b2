import { openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { JobContext, JobSchedule, NonRetryableError } from '../../../platform/index.js';
import { loosenClock } from '../../support/clock.js';
import isolatedJob, { copyFile } from './file-job.js';

export const PLAIN = '50a40000-0000-4000-8000-000000000001';
export const LIMITED = '50a40000-0000-4000-8000-000000000002';
export const TRANSACTIONAL = '50a40000-0000-4000-8000-000000000003';
export const RECURRING = '50a40000-0000-4000-8000-000000000004';
export const STEPPED = '50a40000-0000-4000-8000-000000000005';
export const FILED = '50a40000-0000-4000-8000-000000000006';
export const ISOLATED = isolatedJob.jobTypeId;

/** How many limited jobs may run at once in a store. */
export const LIMIT = 2;
export const INTEGRATION = { id: 'archive', name: 'Archive', limits: { concurrency: LIMIT } };
export const MAX_ATTEMPTS = 3;
const MEMORY_EVERY_MS = 10_000;

const realNow = Date.now;

/** A job's data for a token. Every seventh is large enough to be stored apart. */
export function dataFor(token) {
  return token % 7 === 0 ? { token, order: `"${token}", `.repeat(300) } : { token };
}

/**
 * The soak's job types. A job's data says how long it takes and how often it fails, and its result is when the
 * run began and ended. They ignore their signals, so that a run which has lost its job goes on to the end.
 */
export function jobTypes({
  onStart = (_jobId, _at) => {},
  knex = () => undefined,
  hold = async (_jobId) => {},
} = {}) {
  async function work({ data, jobId, attempt }) {
    const began = realNow();
    onStart(jobId, began);
    if (data.order !== dataFor(data.token).order) throw new NonRetryableError('The data is not as scheduled');
    if (data.ms) await sleep(Number(data.ms));
    if (data.held) await hold(jobId);
    if (attempt <= Number(data.failures ?? 0)) throw new Error('As planned');
    return [began, realNow()];
  }

  async function workInTransaction(jobData) {
    const { data, jobId, jobs, complete } = jobData;
    const result = await work(jobData);
    await knex().transaction(async (transaction) => {
      await transaction('effects').insert({ job: jobId });
      await jobs.schedule(
        PLAIN,
        { token: `${data.token} child`, delayMs: '50' },
        { delayMs: 50, transaction },
      );
      await complete(transaction, result);
    });
  }

  /** Each piece of work notes in `step_runs` that it ran, and when the run that did it began. */
  async function workInSteps({ data, jobId, step }) {
    const began = realNow();
    onStart(jobId, began);
    const note = (name, database = knex()) =>
      database('step_runs')
        .insert({ job: jobId, name, run_began: new Date(began) })
        .then(() => {});
    const undoable = (name) => ({ undo: () => note(`undo ${name}`) });
    await step.run('reserve', () => sleep(Number(data.ms)).then(() => note('reserve')), undoable('reserve'));
    await step.run('charge', ({ transaction }) => note('charge', transaction), {
      ...undoable('charge'),
      transaction: knex(),
    });
    await Promise.all([
      step.waitForEvent('sent', { topic: 'parcel.*.sent', match: { token: data.token } }),
      step.sleep('nap', 50).then(() => step.invoke('label', PLAIN, { token: `${data.token} label` })),
    ]);
    if (data.failures) throw new NonRetryableError('As planned');
    return [began, realNow()];
  }

  const type = (jobTypeId, name, more) => ({ jobTypeId, name, description: '', execute: work, ...more });
  return [
    type(RECURRING, 'Recurring', {
      defaultSchedule: JobSchedule.cron('* * * * * *'),
      supportedContext: JobContext.Service,
    }),
    type(PLAIN, 'Plain', { retry: { maxAttempts: MAX_ATTEMPTS, delayMs: 100 } }),
    type(LIMITED, 'Limited', { limits: { concurrency: LIMIT } }),
    type(FILED, 'Filed', {
      integration: INTEGRATION,
      execute: (jobData) => (onStart(jobData.jobId, realNow()), copyFile(jobData, realNow)),
    }),
    // A fault that breaks the work of a step, or the transaction of a job, is a failed attempt.
    type(STEPPED, 'Stepped', { execute: workInSteps, retry: { maxAttempts: 200, delayMs: 200 } }),
    type(TRANSACTIONAL, 'Transactional', {
      execute: workInTransaction,
      retry: { maxAttempts: 50, delayMs: 200 },
    }),
  ];
}

function reportMemory(report) {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  setInterval(() => {
    collect();
    void report({ event: 'memory', ...process.memoryUsage() });
  }, MEMORY_EVERY_MS).unref();
}

/**
 * For a real process. Each start goes straight to a file in `folder`, where `kill -9` cannot take it back.
 * With `holds`, a run whose data says `held` is reported, and waits for the message `{ release: jobId }`, which
 * lets that job's oldest run go on. With `isolates`, it also runs an isolated source.
 */
export function plugins(report, { folder, isScheduler, holds, isolates }, platform) {
  const setClockError = loosenClock();
  const heldRuns = new Map();
  const hold = (jobId) =>
    new Promise((release) => {
      heldRuns.set(jobId, [...(heldRuns.get(jobId) ?? []), release]);
      void report({ event: 'held', jobId, waiting: heldRuns.get(jobId).length });
    });
  process.on('message', ({ clockErrorMs, release }) => {
    if (release === undefined) setClockError(clockErrorMs);
    else heldRuns.get(release).shift()();
  });
  reportMemory(report);

  const starts = openSync(join(folder, `${process.pid}`), 'a');
  const onStart = (jobId, at) => void writeSync(starts, `${jobId} ${at}\n`);
  const types = jobTypes({ onStart, knex: () => platform().knex, ...(holds && { hold }) });
  if (isScheduler) return types.filter(({ jobTypeId }) => jobTypeId === RECURRING);
  const source = fileURLToPath(new URL('file-job.js', import.meta.url));
  return isolates ? [...types, { source, isolated: {} }] : types;
}
