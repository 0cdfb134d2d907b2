import { StoreJobsError } from '../contract/errors.js';
import type { JobService, ScheduleOptions } from '../contract/job-service.js';
import { type JobType, type Registry, runsInProcess } from '../plugins/registry.js';
import { sessionFor } from '../storage/caller-transaction.js';
import { cancelJobs, deleteJobs, retryJobs } from '../storage/change-jobs.js';
import type { Database } from '../storage/database.js';
import { findJob } from '../storage/find-job.js';
import { parseId } from '../support/text.js';
import type { DataChecker } from './data-checker.js';
import type { JobWriter } from './job-writer.js';
import { checkScheduleOptions } from './schedule-options.js';

const MOST_JOBS_PER_CALL = 1_000_000;

/** What every store's job service shares. */
export interface JobServiceParts {
  database: Database;
  registry: Registry;
  dataChecker: DataChecker;
  writer: JobWriter;
}

/** Refuses a type whose jobs do not go through the queue. */
export function checkQueued(type: JobType): JobType {
  if (!runsInProcess(type)) return type;
  throw new StoreJobsError(
    'invalid_option',
    `"${type.name}" runs in process on every web node, so it cannot be queued. Use schedules.trigger.`,
  );
}

/** One store's `jobs`. */
export function createJobService(parts: JobServiceParts, tenantId: string): JobService {
  const { database, registry, dataChecker, writer } = parts;

  async function add(job: unknown, items: readonly unknown[], options: ScheduleOptions, many: boolean) {
    const placement = checkScheduleOptions(options);
    const { transaction } = options;
    const type = checkQueued(
      registry.known(job) ?? (await registry.resolve(job, sessionFor(database, transaction))),
    );
    const data = Array.from(items, (item, index) => dataChecker.toJson(type, item, many ? index : undefined));
    if (data.length === 0) return [];
    return writer.write({ tenantId, type: type.no, data, ...placement }, transaction);
  }

  async function changeOne(change: typeof cancelJobs, id: string): Promise<boolean> {
    const number = parseId(id);
    return number !== undefined && (await change(database, tenantId, [number])).length > 0;
  }

  return {
    async schedule(job: unknown, data: unknown = {}, options: ScheduleOptions = {}) {
      return (await add(job, [data], options, false))[0]!;
    },

    async scheduleMany(job, items, options = {}) {
      if (!Array.isArray(items)) {
        throw new StoreJobsError('invalid_data', 'scheduleMany takes an array with the data of each job.');
      }
      if (items.length > MOST_JOBS_PER_CALL) {
        throw new StoreJobsError(
          'data_too_large',
          `scheduleMany takes at most ${MOST_JOBS_PER_CALL} jobs in a call, not ${items.length}. Split the list.`,
        );
      }
      return add(job, items, options, true);
    },

    async get(id) {
      const number = parseId(id);
      return number === undefined ? undefined : findJob(database, tenantId, number);
    },

    cancel: (id) => changeOne(cancelJobs, id),
    retry: (id) => changeOne(retryJobs, id),
    delete: (id) => changeOne(deleteJobs, id),
  };
}
