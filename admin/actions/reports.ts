import type { EventService } from '../../platform/contract/events.js';
import type { ScheduleInfo } from '../../platform/contract/schedule-service.js';
import type { Tenant } from '../../platform/contract/tenant.js';
import { createEventService } from '../../platform/events/event-service.js';
import { readEventLog } from '../../platform/monitoring/event-log-queries.js';
import { groupFailures, MOST_GROUPED } from '../../platform/monitoring/failures.js';
import { type ChartRange, chartRuns } from '../../platform/monitoring/run-chart.js';
import { concernsOf } from '../../platform/monitoring/store-health.js';
import { countJobs, MOST_COUNTED, soonestJobs } from '../../platform/monitoring/store-state.js';
import { type AuditRange, AuditTrail } from '../access/audit-trail.js';
import type { ActionContext } from './context.js';

export { CHART_RANGES, type ChartRange, type RunBar } from '../../platform/monitoring/run-chart.js';
export { type Concern, type ConcernKind, isError } from '../../platform/monitoring/store-health.js';
export type { AuditChange, AuditValue } from '../access/audit-trail.js';
export { MOST_COUNTED, MOST_GROUPED };

/** What can only be read about a store. Each report leaves out the job types that the actor may not see. */
export function storeReports(context: ActionContext) {
  const { core, actor, database, tenantId } = context;
  const trail = new AuditTrail(database, tenantId);
  const hidden = () => context.hiddenTypes();
  const events = async () => createEventService(core.database, core.publisher, tenantId, await hidden());
  return {
    counts: async () =>
      database.call(countJobs, { tenantId, most: MOST_COUNTED + 1, hidden: await hidden() }),
    concerns: async (store: Tenant, schedules: ScheduleInfo[]) =>
      concernsOf(database, store, schedules, await hidden()),
    runs: async (range: ChartRange, timeZone: string) =>
      chartRuns(database, { id: tenantId, timeZone }, range, await hidden()),
    soonestJobs: async (limit: number) =>
      database.call(soonestJobs, { tenantId, limit, most: MOST_COUNTED, hidden: await hidden() }),
    failures: async () => groupFailures(database, tenantId, await hidden()),
    events: (): Pick<EventService, 'get' | 'list'> => ({
      get: async (id) => (await events()).get(id),
      list: async (options) => (await events()).list(options),
    }),
    eventLog: async (query: Parameters<typeof readEventLog>[2]) =>
      readEventLog(database, tenantId, { ...query, hidden: await hidden() }),
    async auditTrail(asked: AuditRange) {
      const range = { ...asked, hidden: await hidden() };
      return actor.role === 'viewer' ? trail.listWithoutNames(range) : trail.list(range);
    },
  };
}
