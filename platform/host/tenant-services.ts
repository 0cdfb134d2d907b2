import type { EraseOptions, Erasure, ErasureService } from '../contract/erasure.js';
import type { IEventLog } from '../contract/event-log.js';
import type { EventService } from '../contract/events.js';
import type { IntegrationService } from '../contract/integration.js';
import type { JobService } from '../contract/job-service.js';
import type { PluginService } from '../contract/plugin-service.js';
import type { ScheduleService } from '../contract/schedule-service.js';
import { createErasureService, erase } from '../erasure/erasure-service.js';
import { createEventService } from '../events/event-service.js';
import type { JobSurroundings } from '../execution/job-data.js';
import { createIntegrationService } from '../plugins/integration-service.js';
import { createPluginService } from '../plugins/plugin-service.js';
import { renewSettings } from '../plugins/renew-settings.js';
import { createScheduleService } from '../schedules/schedule-service.js';
import { refuseAbsent } from '../tenants/departures.js';
import { findTenant } from '../tenants/tenants.js';
import { createJobService } from '../workflows/job-service.js';
import type { Requester } from '../workflows/requests.js';
import type { Core } from './core.js';

/** One store's services. Nothing reached through them can read or change another store's. */
export interface TenantServices {
  readonly tenantId: string;
  readonly jobs: JobService;
  readonly schedules: ScheduleService;
  readonly events: EventService;
  readonly plugins: PluginService;
  readonly integrations: IntegrationService;
  readonly eventLog: IEventLog;
  readonly erasures: ErasureService;
  /**
   * Erases values from everything that the store has here, and cancels the jobs that wait or run with one. It resolves
   * when that is done. If it has to wait more than two seconds for cancelled jobs or an open transaction, it resolves
   * with the state `running`, and erases the rest afterwards.
   */
  readonly erase: (options: EraseOptions) => Promise<Erasure>;
}

/** Cheap, and does no I/O: each call checks that the store exists. */
export function createTenantServices(core: Core, tenantId: string, requester?: Requester): TenantServices {
  const parts = requester?.followsAlert ? { ...core, ...core.forAlerts } : core;
  return {
    tenantId,
    jobs: createJobService(parts, tenantId, requester),
    schedules: createScheduleService(core, tenantId),
    events: createEventService(core.database, parts.publisher, tenantId),
    plugins: createPluginService(core.database, core.registry, tenantId),
    integrations: createIntegrationService(core.database, core.keys, tenantId),
    eventLog: core.eventLogs.of(tenantId),
    erasures: createErasureService(core, tenantId),
    erase: (options) => erase(core, tenantId, options),
  };
}

/** What this process's jobs run in. */
export function createSurroundings(core: Core): JobSurroundings {
  return {
    services: core.settings.services,
    middleware: core.settings.middleware.filter(
      (each) => each.execute !== undefined || each.step !== undefined,
    ),

    forTenant: (tenantId, requester) => createTenantServices(core, tenantId, requester),
    eventLogFor: (tenantId, jobId, type) => core.eventLogs.of(tenantId, jobId, type),
    renewSettings: (renewal) => renewSettings(core.database, core.keys, renewal),
    async getTenant(tenantId) {
      return (await findTenant(core.database, tenantId)) ?? refuseAbsent(core.database, tenantId);
    },
  };
}
