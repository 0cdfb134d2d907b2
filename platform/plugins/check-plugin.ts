import { randomUUID } from 'node:crypto';
import { JobContext } from '../contract/job-context.js';
import type { IJob, IPlugin, IRecurringJobPlugin } from '../contract/plugin.js';
import { isLabel, isUuid } from '../support/text.js';
import { filesProblem } from './check-files.js';
import { integrationProblem } from './check-integration.js';
import { LIMITS } from './check-limits.js';
import { minIntervalProblem, RECURRING_CHECKS } from './check-recurrence.js';
import { subscriptionsProblem } from './check-subscriptions.js';
import { compileDataSchema } from './data-schema.js';
import {
  type Check,
  DURATION,
  expect,
  expectCount,
  expectFunction,
  isNumber,
  isRecord,
  must,
  optional,
  OPTIONAL_TEXT,
  settingsRule,
  SOME_TEXT,
  thrownBy,
  type Unchecked,
} from './member-checks.js';
import { refuseUnmeetableFields } from './schema-mistakes.js';
import { merchantRightsProblem } from './merchant-rights.js';

const HIGHEST_DATA_VERSION = 2 ** 31 - 1;

const RETRY = settingsRule('an object such as { maxAttempts: 5 }', {
  maxAttempts: optional(
    must('a whole number from 1', (most) => Number.isSafeInteger(most) && Number(most) >= 1),
  ),
  delayMs: optional(must('milliseconds from 0, or a function that gives them', isDelay)),
});

const PLUGIN_CHECKS: readonly Check[] = [
  ({ name }) => SOME_TEXT('name', name),
  ({ description }) => OPTIONAL_TEXT('description', description),
  ({ initialize }) => optional(expectFunction)('initialize', initialize),
];

const JOB_CHECKS: readonly Check[] = [
  ({ jobTypeId }) =>
    expect('jobTypeId', jobTypeId, `a UUID of its own, such as '${randomUUID()}'`, isUuid(jobTypeId)),
  ({ execute }) => expectFunction('execute', execute),
  ({ retry }) => retryProblem(retry),
  ({ timeoutMs }) => optional(DURATION)('timeoutMs', timeoutMs),
  ({ dataSchema }) => optional(dataSchemaProblem)('dataSchema', dataSchema),
  ({ files }) => filesProblem(files),
  ({ dataVersion = 1 }) => dataVersionProblem(dataVersion),
  ({ upgradeData }) => optional(expectFunction)('upgradeData', upgradeData),
  ({ secretFields = [] }) => fieldsProblem('secretFields', secretFields, 'apiKey'),
  lookupFieldsProblem,
  ({ merchantsMay }) => merchantRightsProblem(merchantsMay),
  minIntervalProblem,
  ({ limits }) => optional(LIMITS)('limits', limits),
  integrationProblem,
  ({ subscriptions, supportedContext }) =>
    subscriptionsProblem(subscriptions, supportedContext === JobContext.InProcess),
];

const HOSTED_SERVICE_CHECKS: readonly Check[] = [
  ({ start }) => expectFunction('start', start),
  ({ stop }) => expectFunction('stop', stop),
];

/** Everything that is wrong with one plugin, taken by itself. */
export function pluginProblems(candidate: object): string[] {
  const plugin = candidate as Unchecked;
  const hasAny = (...members: string[]) => members.some((member) => plugin[member] !== undefined);
  const meantToRecur = hasAny('defaultSchedule', 'supportedContext', 'missedRuns');
  const meantAsJob = meantToRecur || hasAny('jobTypeId', 'execute', 'subscriptions');
  const checks = [
    ...PLUGIN_CHECKS,
    ...(meantAsJob ? JOB_CHECKS : []),
    ...(meantToRecur ? RECURRING_CHECKS : []),
    // A job may have a `start` or a `stop` for its own use.
    ...(!meantAsJob && hasAny('start', 'stop') ? HOSTED_SERVICE_CHECKS : []),
  ];
  return checks.flatMap((check) => check(plugin) ?? []);
}

/** Whether a loaded plugin is a job. */
export function isJob(plugin: IPlugin): plugin is IJob {
  return typeof (plugin as Partial<IJob>).execute === 'function';
}

/** Whether a loaded plugin is a job that runs on a schedule. */
export function isRecurring(plugin: IPlugin): plugin is IRecurringJobPlugin {
  return isJob(plugin) && (plugin as Partial<IRecurringJobPlugin>).defaultSchedule !== undefined;
}

/** What is wrong with a retry policy, if anything is. Having none is fine. */
export function retryProblem(value: unknown): string | undefined {
  return optional(RETRY)('retry', value);
}

function isDelay(value: unknown): boolean {
  return typeof value === 'function' || (isNumber(value) && value >= 0);
}

/** What is wrong with a `dataVersion`, if anything is. */
export function dataVersionProblem(value: unknown): string | undefined {
  return expectCount('dataVersion', value, HIGHEST_DATA_VERSION);
}

function dataSchemaProblem(member: string, value: unknown): string | undefined {
  if (!isRecord(value)) return expect(member, value, 'a JSON Schema object', false);
  return thrownBy(member, () => {
    compileDataSchema(value);
    refuseUnmeetableFields(value);
  });
}

function fieldsProblem(name: string, value: unknown, example: string): string | undefined {
  const isList = Array.isArray(value) && Array.from(value).every((field) => isLabel(field, Infinity));
  return expect(name, value, `a list of field names, such as ['${example}']`, isList);
}

function lookupFieldsProblem({ lookupFields = [], secretFields }: Unchecked): string | undefined {
  const problem = fieldsProblem('lookupFields', lookupFields, 'orderId');
  if (problem !== undefined || !Array.isArray(secretFields)) return problem;
  const isSecret = (lookupFields as string[]).some((field) => secretFields.includes(field));
  return expect('lookupFields', lookupFields, 'free of secretFields, which are never searched', !isSecret);
}
