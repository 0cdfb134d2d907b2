import type { Operation } from '../operation.js';
import type { ApiSettings } from '../options.js';
import { decideApproval, listApprovals } from './approvals.js';
import { cancelJob, retryJob, retryUndos, skipJob } from './change-job.js';
import { downloadFile, listFiles } from './files.js';
import { erasureOperations } from './erasures.js';
import { getJob } from './get-job.js';
import { integrationOperations } from './integrations.js';
import { listJobTypes } from './job-types.js';
import { listJobs } from './list-jobs.js';
import { ownScheduleOperations } from './own-schedules.js';
import { publishEvent } from './publish.js';
import { scheduleJob, scheduleJobs } from './schedule-jobs.js';
import { scheduleOperations } from './schedules.js';
import { getToken } from './token.js';

/** Everything that the API does. */
export function operationsFor({ maxBatchSize }: ApiSettings): Operation[] {
  return [
    listJobTypes,
    scheduleJob,
    scheduleJobs(maxBatchSize),
    listJobs,
    getJob,
    listFiles,
    downloadFile,
    cancelJob,
    retryJob,
    retryUndos,
    skipJob,
    listApprovals,
    decideApproval,
    publishEvent,
    ...scheduleOperations,
    ...ownScheduleOperations,
    ...integrationOperations,
    ...erasureOperations,
    getToken,
  ];
}
