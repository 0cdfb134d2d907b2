import { StoreJobsError } from '../contract/errors.js';
import type { InTransaction, JobService, ScheduleOptions } from '../contract/job-service.js';
import type { Registry } from '../plugins/registry.js';
import { sessionFor } from '../database/caller-transaction.js';
import { cancelJobs, cancelJobsOnCommit, deleteJobs, retryOrRefuseJobs } from './change-jobs.js';
import type { Database } from '../database/database.js';
import { findJob } from './find-job.js';
import { keyHolder } from '../workflows/keys.js';
import { findWaitCause } from './wait-cause.js';
import { checkOptionNames } from '../support/checks.js';
import { parseId } from '../support/text.js';
import { createBatchService } from '../workflows/batch-service.js';
import type { DataChecker } from './data-checker.js';
import type { Destination, JobMaker } from './job-maker.js';
import type { JobWriter } from './job-writer.js';
import type { Replies } from '../workflows/replies.js';
import { createRequest, type Requester } from '../workflows/requests.js';
import { checkKey, MANY_OPTIONS, SINGLE_OPTIONS } from './schedule-options.js';
import { explainWait } from './why-waiting.js';

/** What every store's job service shares. */
export interface JobServiceParts {
  database: Database;
  registry: Registry;
  dataChecker: DataChecker;
  maker: JobMaker;
  writer: JobWriter;
  replies: Replies;
}

/** One store's `jobs`. A running job passes itself as the requester. */
export function createJobService(
  parts: JobServiceParts,
  tenantId: string,
  requester?: Requester,
): JobService {
  const { database, registry, maker, writer } = parts;

  function storeIn({ transaction }: InTransaction): Destination {
    return { store: (call) => writer.write(call, transaction) };
  }

  async function cancel(id: number | null | undefined, { transaction }: InTransaction): Promise<boolean> {
    const session = sessionFor(database, transaction);
    if (id === null || id === undefined) return false;
    return (await (transaction ? cancelJobsOnCommit : cancelJobs)(session, tenantId, [id])).length > 0;
  }

  return {
    async schedule(job: unknown, data: unknown = {}, options: ScheduleOptions = {}) {
      checkOptionNames(options, SINGLE_OPTIONS);
      return (await maker.one(tenantId, job, data, options, storeIn(options)))[0]!;
    },

    async scheduleMany(job, items, options = {}) {
      checkOptionNames(options, MANY_OPTIONS);
      return maker.many(tenantId, job, items, options, storeIn(options));
    },

    request: createRequest(parts, tenantId, requester) as JobService['request'],
    ...createBatchService(parts, tenantId),

    async get(text) {
      const id = parseId(text);
      return id === undefined ? undefined : findJob(database, tenantId, id);
    },

    async whyWaiting(text) {
      const id = parseId(text);
      const cause = id === undefined ? undefined : await findWaitCause(database, tenantId, id);
      return cause && explainWait(cause);
    },

    async cancel(id, options = {}) {
      checkOptionNames(options, ['transaction']);
      return cancel(parseId(id), options);
    },

    async cancelByKey(job, key, options = {}) {
      checkOptionNames(options, ['transaction']);
      const session = sessionFor(database, options.transaction);
      const type = await registry.resolve(job, session);
      const lock = options.transaction !== undefined;
      return cancel(
        await keyHolder(session, { tenantId, type: type.no, key: checkKey('key', key) }, lock),
        options,
      );
    },

    async retry(text) {
      const id = parseId(text);
      if (id === undefined) return false;
      const { changed, refused } = await retryOrRefuseJobs(database, tenantId, [id]);
      if (refused.length === 0) return changed.length > 0;
      throw new StoreJobsError(
        'order_passed',
        `A later job with the same ordering key has started, so job ${id} would run out of order. Schedule a new one.`,
      );
    },

    async delete(text) {
      const id = parseId(text);
      return id !== undefined && (await deleteJobs(database, tenantId, [id])).length > 0;
    },
  };
}
