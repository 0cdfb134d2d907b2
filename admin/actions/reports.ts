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

/** What can only be read about a store. */
export function storeReports({ core, actor, database, tenantId }: ActionContext) {
  const trail = new AuditTrail(database, tenantId);
  return {
    counts: () => database.call(countJobs, { tenantId, most: MOST_COUNTED + 1 }),
    concerns: (store: Tenant, schedules: ScheduleInfo[]) => concernsOf(database, store, schedules),
    runs: (range: ChartRange, timeZone: string) => chartRuns(database, { id: tenantId, timeZone }, range),
    soonestJobs: (limit: number) => database.call(soonestJobs, { tenantId, limit, most: MOST_COUNTED }),
    failures: () => groupFailures(database, tenantId),
    events: (): Pick<EventService, 'get' | 'list'> =>
      createEventService(core.database, core.publisher, tenantId),
    eventLog: (query: Parameters<typeof readEventLog>[2]) => readEventLog(database, tenantId, query),
    auditTrail: (range: AuditRange) =>
      actor.role === 'viewer' ? trail.listWithoutNames(range) : trail.list(range),
  };
}
