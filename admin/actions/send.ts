import type { Dictionary } from '../../platform/contract/dictionary.js';
import { isStoreJobsError, StoreJobsError } from '../../platform/contract/errors.js';
import type { PublishOptions } from '../../platform/contract/events.js';
import type { ScheduleOptions } from '../../platform/contract/job-options.js';
import { storeHasType } from '../../platform/plugins/plugin-service.js';
import { runsInProcess } from '../../platform/plugins/registry.js';
import type { Destination } from '../../platform/queue/job-maker.js';
import type { ActionContext } from './context.js';

export { MOST_JOBS_PER_CALL } from '../../platform/queue/job-maker.js';

/** New jobs and events. They are the store's ordinary work, so the audit trail leaves them out. */
export function sendActions(context: ActionContext) {
  const { core, tenantId } = context;
  const queue: Destination = { store: (jobs) => core.writer.write(jobs, undefined) };

  async function checkRight(jobTypeId: string): Promise<void> {
    context.require('admin');
    if (context.actor.role === 'operator') return;
    try {
      const type = await core.registry.resolve(jobTypeId, core.database);
      if (storeHasType(tenantId, type) && !runsInProcess(type)) return;
    } catch (error) {
      if (!isStoreJobsError(error, 'unknown_job_type')) throw error;
    }
    throw new StoreJobsError('unknown_job_type', `A store has no job type ${jobTypeId}.`);
  }

  return {
    async job(jobTypeId: string, data: unknown, options: ScheduleOptions, destination = queue) {
      await checkRight(jobTypeId);
      return core.maker.one(tenantId, jobTypeId, data, options, destination);
    },

    async jobs(jobTypeId: string, items: unknown, options: ScheduleOptions, destination = queue) {
      await checkRight(jobTypeId);
      return core.maker.many(tenantId, jobTypeId, items, options, destination);
    },

    async event(routingKey: string, data: Dictionary = {}, options: PublishOptions) {
      context.require('admin');
      return core.publisher.publish(tenantId, routingKey, data, options);
    },
  };
}
