import { JobContext, JobSchedule } from '../../platform/index.js';
import { loosenClock } from '../support/clock.js';

/** For real processes: a job that runs every second, and makes up for each second that it misses. */
export function plugins(_report?, { clockErrorMs = 0 } = {}) {
  if (clockErrorMs !== 0) loosenClock()(clockErrorMs);
  return [
    {
      jobTypeId: '9a1d4e7c-3b52-4f08-8c6d-2e5f7a9b1c34',
      name: 'Ticking',
      description: '',
      defaultSchedule: JobSchedule.cron('* * * * * *'),
      supportedContext: JobContext.Service,
      missedRuns: { all: 100 },
      execute() {},
    },
  ];
}
