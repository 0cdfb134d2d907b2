import { checkSchedule } from '../calendar/check-schedule.js';
import { shortestGapMs } from '../calendar/shortest-gap.js';
import { JobContext } from '../contract/job-context.js';
import type { JobSchedule } from '../contract/job-schedule.js';
import { compileDataSchema } from './data-schema.js';
import {
  type Check,
  expect,
  expectCount,
  isNumber,
  isRecord,
  thrownBy,
  type Unchecked,
} from './member-checks.js';

const MOST_MISSED_RUNS = 100;

/** The checks of a job that runs on a schedule. */
export const RECURRING_CHECKS: readonly Check[] = [
  ({ defaultSchedule }) => defaultScheduleProblem(defaultSchedule),
  ({ supportedContext }) => supportedContextProblem(supportedContext),
  ({ scope = 'tenant' }) =>
    expect('scope', scope, "'tenant' or 'platform'", scope === 'tenant' || scope === 'platform'),
  ({ editable = true }) => expect('editable', editable, 'true or false', typeof editable === 'boolean'),
  (plugin) => inProcessProblem(plugin, 'missedRuns') ?? missedRunsProblem(plugin['missedRuns']),
  (plugin) => inProcessProblem(plugin, 'limits'),
  ({ dataSchema }) => emptyDataProblem(dataSchema),
];

function defaultScheduleProblem(value: unknown): string | undefined {
  if (value !== undefined) return thrownBy('defaultSchedule', () => checkSchedule(value));
  return 'defaultSchedule is missing: a recurring job needs one, such as JobSchedule.everyMinutes(3)';
}

function supportedContextProblem(value: unknown): string | undefined {
  const isContext = Object.values<unknown>(JobContext).includes(value);
  return expect('supportedContext', value, 'JobContext.Service or JobContext.InProcess', isContext);
}

/** What is wrong with any job's `minIntervalMs`, if anything is. */
export function minIntervalProblem({ minIntervalMs, defaultSchedule }: Unchecked): string | undefined {
  if (minIntervalMs === undefined) return undefined;
  if (!isNumber(minIntervalMs) || minIntervalMs < 0) {
    return expect('minIntervalMs', minIntervalMs, 'a number of milliseconds from 0', false);
  }
  if (defaultScheduleProblem(defaultSchedule) !== undefined) return undefined;
  const gapMs = shortestGapMs(defaultSchedule as JobSchedule);
  const wanted = `at most ${gapMs}, the shortest time between two runs of the defaultSchedule`;
  return expect('minIntervalMs', minIntervalMs, wanted, minIntervalMs <= gapMs);
}

function missedRunsProblem(value: unknown): string | undefined {
  if (value === undefined || value === 'once' || value === 'skip') return undefined;
  if (isRecord(value) && Object.keys(value).join() === 'all') {
    return expectCount('missedRuns.all', value['all'], MOST_MISSED_RUNS);
  }
  return expect('missedRuns', value, "'once', 'skip', or the most to make up for, as in { all: 10 }", false);
}

function inProcessProblem(plugin: Unchecked, member: string): string | undefined {
  if (plugin['supportedContext'] !== JobContext.InProcess || plugin[member] === undefined) return undefined;
  return `${member} has no effect on a job that runs in process: remove it, or use JobContext.Service`;
}

function emptyDataProblem(schema: unknown): string | undefined {
  let problem: string | undefined;
  try {
    problem = isRecord(schema) ? compileDataSchema(schema)({}) : undefined;
  } catch {
    // An invalid schema is reported by the checks that every job gets.
  }
  if (problem === undefined) return undefined;
  return (
    `dataSchema refuses the empty data that the defaultSchedule's runs get (${problem}): make the fields ` +
    'optional, or drop defaultSchedule and give the data to schedules.addOrUpdate'
  );
}
