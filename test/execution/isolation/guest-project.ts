import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createPlatform } from '../../../platform/index.js';
import { newDatabase } from '../../support/cluster.js';
import { inState, memoryLogger } from '../../support/platform.js';
import { until } from '../../support/until.js';

/** The type ID of the `n`th job of a test's source. */
export const typeId = (n) => `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`;

/** A job that runs the code in its data, so that each test can say what its guest does. */
export const scriptedJob = (n, name, more = '') => `{
  jobTypeId: '${typeId(n)}', name: '${name}', description: '', retry: { maxAttempts: 1 }, ${more}
  execute: (job) => new Function('job', 'storejobs', 'return (' + job.data.code + ')(job, storejobs)')(job, storejobs),
}`;

/** A project's folder with these files. It is removed when the calling suite ends. */
export function useFolder(files: Record<string, string>) {
  const project = {
    folder: '',
    write(more: Record<string, string>) {
      for (const [name, text] of Object.entries(more)) {
        mkdirSync(dirname(join(project.folder, name)), { recursive: true });
        writeFileSync(join(project.folder, name), text);
      }
    },
  };
  before(() => {
    project.folder = realpathSync(mkdtempSync(join(tmpdir(), 'storejobs guests-')));
    project.write(files);
  });
  after(() => rmSync(project.folder, { recursive: true }));
  return project;
}

/** Whether a process exists. */
export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/**
 * One started platform for the calling suite, since guests take a while to start. Its guests get the service `test`:
 * `arrive(name)` says that a job has come so far, and `waitFor(name)` waits for `open(name)`.
 */
export function useGuestPlatform(project, isolated = {}, { services = {}, ...options } = {}) {
  const arrivals = new Map();
  const opened = new Set();
  let isOver = false;
  let stores = 0;
  const test = {
    arrive: (name, pid) => void arrivals.set(name, [...(arrivals.get(name) ?? []), pid]),
    waitFor: (name) => until(() => isOver || opened.has(name)),
  };
  const host = {
    platform: undefined,
    logger: memoryLogger(),
    open: (name) => opened.add(name),
    /** The ids of the processes that have arrived under a name, once there are this many. */
    arrived: (name, count = 1) => until(() => arrivals.get(name)?.length >= count && arrivals.get(name)),

    /** A store that no guest has had trouble with. */
    async newStore() {
      const { id } = await host.platform.tenants.add({
        id: `store-${++stores}`,
        timeZone: 'Europe/Istanbul',
      });
      const store = host.platform.forTenant(id);
      const begin = (code, { type = 1, data = {}, ...rest } = {}) =>
        store.jobs.schedule(typeId(type), { code, ...data }, rest);
      const ends = (jobId, state = 'succeeded') => inState(store.jobs, jobId, state);
      const ended = (jobId) =>
        until(async () => {
          const job = await store.jobs.get(jobId);
          return job.finishedAt && job;
        });
      const run = async (code, more?) => ended(await begin(code, more));
      const resultOf = async (code, more?) => {
        const job = await run(code, more);
        if (job.state !== 'succeeded') throw new Error(job.errors.at(-1).stack ?? job.error);
        return job.result;
      };
      return { ...store, begin, ends, run, resultOf };
    },
  };

  before(async () => {
    host.platform = await createPlatform({
      database: await newDatabase(),
      logger: host.logger,
      baseFolder: project.folder,
      plugins: [{ source: './guest', isolated: { services: ['test'], ...isolated } }],
      services: { test, ...services },
      ...options,
    });
    await host.platform.start();
  });
  after(async () => {
    isOver = true;
    await host.platform?.stop({ timeoutMs: 500 });
  });
  return host;
}
