import type { Dictionary } from '../../platform/contract/dictionary.js';
import { isStoreJobsError, StoreJobsError } from '../../platform/contract/errors.js';
import { DEFAULT_EXCHANGE, type PublishOptions } from '../../platform/contract/events.js';
import { matchesAny } from '../../platform/events/key-patterns.js';
import { storeHasType } from '../../platform/plugins/plugin-service.js';
import { runsInProcess } from '../../platform/plugins/registry.js';
import type { Destination, NewJobOptions } from '../../platform/queue/job-maker.js';
import { unknownParent } from '../../platform/queue/schedule-options.js';
import { show } from '../../platform/support/text.js';
import { isMerchant, noSuchJobType } from '../access/rights.js';
import type { ActionContext } from './context.js';
import { onlyVisible, visibilityOf } from './hidden-jobs.js';

export { MOST_JOBS_PER_CALL } from '../../platform/queue/job-maker.js';

/** New jobs and events. They are the store's ordinary work, so the audit trail leaves them out. */
export function sendActions(context: ActionContext) {
  const { actor, core, tenantId } = context;
  const queue: Destination = { store: (jobs) => core.writer.write(jobs, undefined) };

  async function isQueuedInStores(jobTypeId: string): Promise<boolean> {
    try {
      const type = await core.registry.resolve(jobTypeId, core.database);
      return storeHasType(tenantId, type) && !runsInProcess(type);
    } catch (error) {
      if (!isStoreJobsError(error, 'unknown_job_type')) throw error;
      return false;
    }
  }

  async function checkRight(jobTypeId: string, options: NewJobOptions): Promise<void> {
    context.require('admin');
    if (actor.role === 'operator') return;
    if (!(await isQueuedInStores(jobTypeId))) throw noSuchJobType(jobTypeId);
    await context.requireRight('run', jobTypeId);
    // Replacing ends whatever was waiting under the key, which may be the platform's own work.
    if (options.onDuplicate === 'replace') await context.requireRight('cancel', jobTypeId);
    // A continuation is given its parent's result.
    const isVisible = await visibilityOf(context, [options.after, options.afterBatch]);
    for (const option of ['after', 'afterBatch'] as const)
      if (!isVisible(options[option])) throw unknownParent(option, options[option]);
  }

  /** The host's list is read at each call, so shortening it also narrows the tokens that were made before. */
  function checkRoutingKey(routingKey: string, exchange = DEFAULT_EXCHANGE): void {
    context.require('admin');
    const refuse = (why: string) =>
      new StoreJobsError(
        'forbidden',
        `${show(routingKey)} on the exchange ${show(exchange)} is not among ${why}.`,
      );
    if (isMerchant(actor) && !matchesAny(core.settings.merchantsMayPublish, exchange, routingKey))
      throw refuse('the routing keys that the platform lets merchants publish');
    const scope = actor.tokenScopes?.routingKeys;
    if (scope && !matchesAny(scope, exchange, routingKey)) throw refuse("this token's routing keys");
  }

  return {
    checkRight,

    async job(jobTypeId: string, data: unknown, options: NewJobOptions, destination = queue) {
      await checkRight(jobTypeId, options);
      return core.maker.one(tenantId, jobTypeId, data, options, destination);
    },

    async jobs(jobTypeId: string, items: unknown, options: NewJobOptions, destination = queue) {
      await checkRight(jobTypeId, options);
      return core.maker.many(tenantId, jobTypeId, items, options, destination);
    },

    /** Every subscriber gets its job, and the actor is told of those that they may see. */
    async event(routingKey: string, data: Dictionary = {}, options: PublishOptions) {
      checkRoutingKey(routingKey, options.exchange);
      // The answer would tell whether a hidden type subscribes. It is refused even if none is hidden, or that would tell.
      if (options.mandatory && isMerchant(actor)) {
        throw new StoreJobsError(
          'forbidden',
          'Only a token with an operator\'s reach can insist on a subscriber. Publish without "mandatory", and read "jobIds".',
        );
      }
      return onlyVisible(context, await core.publisher.publish(tenantId, routingKey, data, options), String);
    },
  };
}
