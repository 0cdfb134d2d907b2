import type { InTransaction, ScheduleOptions } from '../contract/job-options.js';
import type { JobService } from '../contract/job-service.js';
import { sessionFor } from '../database/caller-transaction.js';
import type { Database } from '../database/database.js';
import type { AtomicSession } from '../database/session.js';
import type { Registry } from '../plugins/registry.js';
import { checkOptionNames } from '../support/checks.js';
import { parseId } from '../support/text.js';
import {
  cancelJobs,
  cancelJobsOnCommit,
  deleteJobs,
  retryFromStep,
  retryJobs,
  retryUndos,
} from './change-jobs.js';
import type { DataChecker } from './data-checker.js';
import type { FileStore } from './files/file-store.js';
import { owningSources, sourcesIn } from './files/sources.js';
import { findJob } from './find-job.js';
import type { Destination, JobMaker } from './job-maker.js';
import type { JobWriter } from './job-writer.js';
import { refusalError } from './retry-refusals.js';
import { MANY_OPTIONS, SINGLE_OPTIONS } from './schedule-options.js';
import { explainWait, findWaitCause } from './why-waiting.js';

/** What every store's job service shares. */
export interface JobServiceParts {
  database: Database;
  registry: Registry;
  dataChecker: DataChecker;
  maker: JobMaker;
  writer: JobWriter;
  files: FileStore;
}

/** The calls of `jobs` that need no workflow. */
export type QueueService = Pick<
  JobService,
  | 'schedule'
  | 'scheduleMany'
  | 'get'
  | 'readFile'
  | 'whyWaiting'
  | 'cancel'
  | 'retry'
  | 'retryUndos'
  | 'delete'
>;

/** One store's {@link QueueService}. */
export function createQueueService(
  { database, maker, writer, files }: Omit<JobServiceParts, 'database'> & { database: AtomicSession },
  tenantId: string,
): QueueService {
  function storeIn({ transaction }: InTransaction): Destination {
    return { store: (call) => writer.write(call, transaction) };
  }

  async function schedule(job: unknown, data: unknown, options: ScheduleOptions): Promise<string> {
    checkOptionNames(options, SINGLE_OPTIONS);
    return (await maker.one(tenantId, job, data, options, storeIn(options)))[0]!;
  }

  return {
    schedule(job: unknown, data: unknown = {}, options: ScheduleOptions = {}) {
      if (options?.files === undefined) return schedule(job, data, options);
      return owningSources(sourcesIn(options.files), () => schedule(job, data, options));
    },

    async scheduleMany(job, items, options = {}) {
      checkOptionNames(options, MANY_OPTIONS);
      return maker.many(tenantId, job, items, options, storeIn(options));
    },

    async get(text) {
      const id = parseId(text);
      return id === undefined ? undefined : findJob(database, tenantId, id);
    },

    readFile: (id, name) => files.read(tenantId, id, name),

    async whyWaiting(text) {
      const id = parseId(text);
      const cause = id === undefined ? undefined : await findWaitCause(database, tenantId, id);
      return cause && explainWait(cause);
    },

    async cancel(text, options = {}) {
      checkOptionNames(options, ['transaction']);
      const session = sessionFor(database, options.transaction);
      const id = parseId(text);
      const cancel = options.transaction ? cancelJobsOnCommit : cancelJobs;
      return id !== undefined && (await cancel(session, tenantId, [id])).changed.length > 0;
    },

    async retry(text, options = {}) {
      checkOptionNames(options, ['fromStep']);
      const id = parseId(text);
      if (id === undefined) return false;
      const { changed, refused = [] } = await (options.fromStep === undefined
        ? retryJobs(database, tenantId, [id])
        : retryFromStep(database, tenantId, id, options.fromStep));
      if (refused.length === 0) return changed.length > 0;
      throw refusalError(refused[0]!);
    },

    async retryUndos(text) {
      const id = parseId(text);
      if (id === undefined) return false;
      const { changed, refused } = await database.call(retryUndos, { tenantId, id });
      if (refused) throw refusalError(refused[0]!);
      return changed.length > 0;
    },

    async delete(text) {
      const id = parseId(text);
      return id !== undefined && (await deleteJobs(database, tenantId, [id])).changed.length > 0;
    },
  };
}
