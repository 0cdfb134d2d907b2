import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { withInstalledNames } from '../../platform/database/routines.js';
import { createPlatform, JobContext, MERCHANT_RIGHTS } from '../../platform/index.js';
import { memoryLogger } from '../../platform/testing/memory-logger.js';
import { migratedDatabase } from './cluster.js';
import { until } from './until.js';

export { memoryLogger };

/** A job plugin with a fresh type ID, with which merchants may do everything. */
export function defineJob(execute = (_jobData): unknown => undefined, more = {}) {
  return {
    jobTypeId: randomUUID(),
    name: 'Test job',
    description: 'For a test.',
    merchantsMay: MERCHANT_RIGHTS,
    execute,
    ...more,
  };
}

/** A recurring service job with a fresh type ID. */
export function defineRecurring(defaultSchedule, execute = (_jobData): unknown => undefined, more = {}) {
  return defineJob(execute, { defaultSchedule, supportedContext: JobContext.Service, ...more });
}

/** A promise for jobs to wait on, which the test opens. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}

/** Resolves when the signal has aborted. */
export function aborted(signal) {
  return new Promise((resolve) => (signal.aborted ? resolve(0) : signal.addEventListener('abort', resolve)));
}

/** Waits for a job to be in a state, and returns it. */
export function inState(jobs, id, state, timeoutMs?) {
  const found = async () => {
    const job = await jobs.get(id);
    return job?.state === state && job;
  };
  return until(found, { what: `job ${id} to be ${state}`, timeoutMs });
}

/** Asserts that a call rejects with this code, and a message that matches. */
export function rejectsWith(code, call, message = /./) {
  return assert.rejects(call, { code, message });
}

/**
 * Call this inside a `describe`. It gives a function that opens a platform, by default on a fresh database
 * with the stores "acme" and "globex". Whatever a test opens is stopped when the test ends.
 */
export function usePlatforms() {
  const platforms = [];
  afterEach(() => Promise.all(platforms.splice(0).map((platform) => platform.stop({ timeoutMs: 500 }))));

  return async function open({ database, start, ...options } = {}) {
    const url = database ?? (await migratedDatabase());
    const logger = memoryLogger();
    const platform = await createPlatform({ database: url, logger, ...options });
    platforms.push(platform);
    if (database === undefined) {
      await platform.tenants.add({ id: 'acme', name: 'Acme', timeZone: 'Europe/Istanbul' });
      await platform.tenants.add({ id: 'globex', name: 'Globex', timeZone: 'America/New_York' });
    }
    if (start) await platform.start(start === true ? {} : start);
    const sql = async (text, values = []) => (await platform.knex.raw(withInstalledNames(text), values)).rows;
    const acme = platform.forTenant('acme');
    return { platform, database: url, logger, sql, ...acme, acme, globex: platform.forTenant('globex') };
  };
}

/** Waits for a batch to be in a state, and returns it. */
export function batchInState(jobs, id, state) {
  const found = async () => {
    const batch = await jobs.getBatch(id);
    return batch?.state === state && batch;
  };
  return until(found, { what: `batch ${id} to be ${state}` });
}

/** Waits until every consequence of what has been committed so far has been carried out. */
export function followedUp(sql) {
  return until(async () => (await sql('SELECT 1 FROM storejobs.follow_ups LIMIT 1')).length === 0);
}

/** A list of this many items, each made from its index. */
export function times(count, make = (_index): unknown => ({})) {
  return Array.from({ length: count }, (_, index) => make(index));
}
