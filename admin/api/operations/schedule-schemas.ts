import { Type } from 'typebox';
import { JobContext } from '../../../platform/contract/job-context.js';
import { flag, input, integer, oneOf, orNull, text, time } from '../json-schema.js';
import { DATA_VERSION, MASKED_DATA, STATE } from './get-job.js';
import { JOB_TYPE_ID } from './job-types.js';

/** A `JobSchedule`. Which fields go with which kind is left to `checkSchedule`, whose messages say more. */
export const JOB_SCHEDULE = input(
  { kind: oneOf(['interval', 'daily', 'weekly', 'monthly', 'cron']) },
  {
    every: integer('For `interval`: how many units.'),
    unit: text('For `interval`: `seconds`, `minutes` or `hours`.'),
    time: Type.String({
      description: 'For `daily`, `weekly` and `monthly`.',
      examples: ['04:00', '9:30 pm'],
    }),
    days: Type.Array(Type.String(), {
      description: 'For `weekly`.',
      maxItems: 100,
      examples: [['mon', 'thu']],
    }),
    everyWeeks: integer('For `weekly`: 2 for every other week, up to 52. It needs `from`.'),
    from: Type.String({
      description: 'For `weekly`: a date in the first week. Weeks go from Monday to Sunday.',
      examples: ['2031-01-31'],
    }),
    day: Type.Unsafe<number | string>({
      type: ['integer', 'string'],
      description:
        'For `monthly`: 1 to 31, where a month without that day runs on its last day. Or `first` to `fourth`, or ' +
        '`last`, and then a day of the week, or `weekday` for any of Monday to Friday.',
      examples: [15, 'first mon', 'last weekday'],
    }),
    expression: text('For `cron`: five fields, or six with seconds first.'),
    timeZone: text("An IANA zone to use instead of the store's. Not for `interval`."),
  },
  'JobSchedule',
);

/** Makes a change depend on what the caller has read. */
export const IF_REVISION = Type.Integer({
  description: 'Refuse the change if the schedule is no longer at this `revision`.',
  minimum: 0,
});

/** One of a store's schedules. */
export const SCHEDULE = Type.Object(
  {
    id: text(
      "The job's type ID for a plugin's own schedule, the name that the host gave it, or a random one if it has an `owner`.",
    ),
    jobTypeId: JOB_TYPE_ID,
    name: Type.String(),
    description: Type.String(),
    owner: orNull(
      oneOf(
        ['store', 'operator'],
        "Null for a schedule from the platform's code, which cannot be removed or given other data.",
      ),
    ),
    label: orNull(text('The name that its owner gave it.')),
    context: oneOf(Object.values(JobContext)),
    schedule: JOB_SCHEDULE,
    defaultSchedule: JOB_SCHEDULE,
    isOverridden: Type.Boolean(),
    editable: flag('False if the plugin has fixed it, so that it cannot be changed or paused.'),
    minIntervalMs: Type.Number({ description: 'The least time between runs that the plugin allows.' }),
    timeZone: text('The zone that the schedule is read in.'),
    data: MASKED_DATA,
    dataVersion: DATA_VERSION,
    paused: Type.Boolean(),
    pausedUntil: orNull(time()),
    stoppedBy: orNull(
      oneOf(
        ['suspended', 'disabled', 'forbidden'],
        "Set if the store is suspended, the plugin is disabled, or it is the store's own and merchants may no longer run the job.",
      ),
    ),
    nextRunAt: orNull(time()),
    lastRunAt: orNull(time()),
    lastJobId: orNull(Type.String()),
    lastState: orNull(STATE),
    lastError: orNull(Type.String()),
    retryAt: orNull(time('When the last run will be tried again, if it is waiting for that.')),
    skips: integer('How many times occurrences have been skipped.'),
    error: orNull(text('Why the stored schedule cannot be evaluated, if it cannot.')),
    served: flag('Whether any live node runs the job.'),
    revision: integer('Goes up with each edit. See `ifRevision`.'),
  },
  { title: 'Schedule' },
);
