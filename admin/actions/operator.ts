import type { IJob } from '../../platform/contract/plugin.js';
import { Subscriptions } from '../../platform/events/subscriptions.js';
import { purgeUnservedType } from '../../platform/maintenance/job-type-service.js';
import { countLeftovers, waitingJobs } from '../../platform/maintenance/unserved-types.js';
import { listDeadNodes } from '../../platform/monitoring/dead-nodes.js';
import { checkEveryStore, countConcerns, refreshConcerns } from '../../platform/monitoring/health-watch.js';
import { countJobServers, listNodes } from '../../platform/monitoring/list-nodes.js';
import { freshSurvey } from '../../platform/monitoring/load-survey.js';
import { rankStores, surveyLoads, unservedTypes } from '../../platform/monitoring/store-loads.js';
import { reEncrypt } from '../../platform/plugins/re-encrypt.js';
import { Registry } from '../../platform/plugins/registry.js';
import type { ActionContext } from './context.js';
import { type Confirmation, CountedJobs } from './counted-jobs.js';
import { transferActions } from './transfers.js';

export type { ConcernCount } from '../../platform/monitoring/health-watch.js';
export { RANKINGS } from '../../platform/monitoring/store-loads.js';

/** What an operator reads and does across all stores. */
export function operatorActions(context: ActionContext) {
  context.require('operator');
  const { database, registry, settings } = context.core;
  const countedFor = (type: number) => new CountedJobs(database, `type.purge ${type}`);
  return {
    ...transferActions(context),
    nodes: () => listNodes(database),
    countJobServers: () => countJobServers(database),
    deadNodes: () => listDeadNodes(database),

    /** Checks every store's health now, and sums it up. */
    async checkHealth() {
      await checkEveryStore(database);
      return countConcerns(database);
    },
    /** Refreshes the concerns that `rankStores` reads. */
    refreshConcerns: () => refreshConcerns(database, settings.logger),

    /** Refreshes the figures that `rankStores` and `unservedTypes` read. */
    survey: () => freshSurvey(database, settings.logger),
    rankStores: (query: Parameters<typeof rankStores>[1]) => rankStores(database, query),
    unservedTypes: () => unservedTypes(database),

    /** Encrypts every store's secret settings under the first key. */
    reEncrypt: () => reEncrypt(database, context.core.keys),

    /** Stores job types and their subscriptions, as a node does when it starts. */
    async register(jobs: readonly IJob[]): Promise<void> {
      await new Subscriptions((await Registry.register(database, jobs)).loaded).store(database);
    },

    /** Counts a type's waiting jobs and schedules, for a question. */
    async countLeftovers(jobTypeId: string, budgetMs: number) {
      const { no } = await registry.resolve(jobTypeId, database);
      const schedules = (await countLeftovers(database, [no])).get(no)?.schedules ?? 0;
      const counted = await countedFor(no).count(waitingJobs(database, no), { budgetMs, endsThem: true });
      return { ...counted, schedules };
    },

    /** Deletes a type's schedules, and the jobs that a question counted. Gives how many of each. */
    async purge(jobTypeId: string, confirmation: Confirmation) {
      const record = context.beginSteps('operator');
      const type = await registry.resolve(jobTypeId, database);
      const purged = await purgeUnservedType(
        database,
        type,
        (transaction, before) => record(transaction, { action: 'type.purge', subject: type.name, before }),
        await countedFor(type.no).open(confirmation),
      );
      await surveyLoads(database, 0);
      return purged;
    },
  };
}
