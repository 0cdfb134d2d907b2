import { JobContext } from '../../../platform/contract/job-context.js';
import type { ScheduleInfo } from '../../../platform/contract/schedule-service.js';
import { choice, flag, input, integer, list, orNull, output, pick, text, time } from '../json-schema.js';
import { MASKED_DATA, STATE } from './get-job.js';
import { JOB_TYPE_ID } from './job-types.js';

/** A `JobSchedule`. Which fields go with which kind is left to `checkSchedule`, whose messages say more. */
export const JOB_SCHEDULE = input(
  { kind: choice(['interval', 'daily', 'weekly', 'monthly', 'cron']) },
  {
    every: integer('For `interval`: how many units.'),
    unit: text('For `interval`: `seconds`, `minutes` or `hours`.'),
    time: text('For `daily`, `weekly` and `monthly`.', { examples: ['04:00', '9:30 pm'] }),
    days: list(text(), 'For `weekly`.', { maxItems: 100, examples: [['mon', 'thu']] }),
    day: integer('For `monthly`. A month without that day runs on its last day.'),
    expression: text('For `cron`: five fields, or six with seconds first.'),
    timeZone: text("An IANA zone to use instead of the store's. Not for `interval`."),
  },
  'JobSchedule',
);

/** One of a store's schedules. */
export const SCHEDULE = output(
  {
    id: text("The job's type ID for a plugin's own schedule, or else the name that the host gave it."),
    jobTypeId: JOB_TYPE_ID,
    name: text(),
    description: text(),
    context: choice(Object.values(JobContext)),
    schedule: JOB_SCHEDULE,
    defaultSchedule: JOB_SCHEDULE,
    isOverridden: flag(),
    editable: flag('False if the plugin has fixed it, so that it cannot be changed or paused.'),
    minIntervalMs: { type: 'number', description: 'The least time between runs that the plugin allows.' },
    timeZone: text('The zone that the schedule is read in.'),
    data: MASKED_DATA,
    paused: flag(),
    pausedUntil: orNull(time()),
    stoppedBy: orNull(
      choice(['suspended', 'disabled'], 'Set if the store is suspended or the plugin disabled.'),
    ),
    nextRunAt: orNull(time()),
    lastRunAt: orNull(time()),
    lastJobId: orNull(text()),
    lastState: orNull(STATE),
    lastError: orNull(text()),
    skips: integer('How many times occurrences have been skipped.'),
    error: orNull(text('Why the stored schedule cannot be evaluated, if it cannot.')),
    served: flag('Whether any live node runs the job.'),
    revision: integer('Goes up with each edit. See `ifRevision`.'),
  },
  'Schedule',
);

/** A schedule as `SCHEDULE` describes it: without what it says of the nodes. */
export function shownSchedule(info: ScheduleInfo): object {
  return pick(SCHEDULE, info);
}
