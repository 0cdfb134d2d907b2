import { formRoutes } from '../web/forms.js';
import type { Route } from '../web/route.js';
import { accountRoutes } from './account.js';
import { approvalRoutes } from './approvals.js';
import { batchRoutes } from './batches.js';
import { erasureRoutes } from './erasures.js';
import { eventRoutes } from './events.js';
import { failureRoutes } from './failures.js';
import { integrationRoutes } from './integrations.js';
import { jobActionRoutes } from './job-actions.js';
import { jobFileRoutes } from './job-files.js';
import { jobListRoutes } from './job-list.js';
import { jobRoutes } from './job.js';
import { logRoutes } from './logs.js';
import { operatorRoutes } from './operator.js';
import { overviewRoutes } from './overview.js';
import { ownScheduleRoutes } from './own-schedules.js';
import { pluginRoutes } from './plugins.js';
import { runJobRoutes } from './run-job.js';
import { scheduleActionRoutes } from './schedule-actions.js';
import { scheduleRoutes } from './schedules.js';
import { siteRoutes } from './site.js';
import { stepRetryRoutes } from './step-retry.js';
import { storeSettingsRoutes } from './store-settings.js';
import { tokenRoutes } from './tokens.js';
import { userRoutes } from './users.js';

/** Every route. Mounted in a host, the admin has no users of its own. */
export function routesFor(standalone: boolean): Route[] {
  return [
    ...siteRoutes,
    ...formRoutes,
    ...operatorRoutes,
    ...overviewRoutes,
    ...scheduleRoutes,
    ...scheduleActionRoutes,
    ...ownScheduleRoutes,
    ...runJobRoutes,
    ...jobListRoutes,
    ...failureRoutes,
    ...jobActionRoutes,
    ...jobRoutes,
    ...jobFileRoutes,
    ...stepRetryRoutes,
    ...approvalRoutes,
    ...batchRoutes,
    ...eventRoutes,
    ...logRoutes,
    ...pluginRoutes,
    ...integrationRoutes,
    ...storeSettingsRoutes,
    ...tokenRoutes,
    ...erasureRoutes,
    ...(standalone ? [...accountRoutes, ...userRoutes] : []),
  ];
}
