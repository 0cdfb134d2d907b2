import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import { checkSchedule } from '../contract/check-schedule.js';
import { messageOf } from '../contract/errors.js';
import { JobContext, type IJob, type IPlugin, type IRecurringJobPlugin } from '../contract/plugin.js';
import { compileDataSchema } from './data-schema.js';

/** A plugin as it arrives: any member may be missing or hold anything. */
type Unchecked = Readonly<Record<string, unknown>>;

/** Says what is wrong with one member, if anything is. */
type Check = (plugin: Unchecked) => string | undefined;

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

const PLUGIN_CHECKS: readonly Check[] = [
  ({ name }) => expect('name', name, 'some text', typeof name === 'string' && name.trim() !== ''),
  ({ description = '' }) => expect('description', description, 'text', typeof description === 'string'),
  ({ initialize }) => (initialize === undefined ? undefined : expectFunction('initialize', initialize)),
];

const JOB_CHECKS: readonly Check[] = [
  ({ jobTypeId }) => jobTypeIdProblem(jobTypeId),
  ({ execute }) => expectFunction('execute', execute),
  ({ retry }) => retryProblem(retry),
  ({ timeoutMs }) => timeoutProblem(timeoutMs),
  ({ dataSchema }) => dataSchemaProblem(dataSchema),
];

const RECURRING_CHECKS: readonly Check[] = [
  ({ defaultSchedule }) => defaultScheduleProblem(defaultSchedule),
  ({ supportedContext }) => supportedContextProblem(supportedContext),
];

/** Everything that is wrong with one plugin, taken by itself. */
export function pluginProblems(candidate: object): string[] {
  const plugin = candidate as Unchecked;
  const hasAny = (...members: string[]) => members.some((member) => plugin[member] !== undefined);
  const meantToRecur = hasAny('defaultSchedule', 'supportedContext');
  const checks = [
    ...PLUGIN_CHECKS,
    ...(meantToRecur || hasAny('jobTypeId', 'execute') ? JOB_CHECKS : []),
    ...(meantToRecur ? RECURRING_CHECKS : []),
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
  if (value === undefined) return undefined;
  if (!isRecord(value)) return expect('retry', value, 'an object such as { maxAttempts: 5 }', false);

  const { maxAttempts = 1, delayMs = 0, ...others } = value;
  const isCount = isNumber(maxAttempts) && Number.isSafeInteger(maxAttempts) && maxAttempts >= 1;
  const isDelay = typeof delayMs === 'function' || (isNumber(delayMs) && delayMs >= 0);
  const problems = [
    expect('retry.maxAttempts', maxAttempts, 'a whole number from 1', isCount),
    expect('retry.delayMs', delayMs, 'milliseconds from 0, or a function that gives them', isDelay),
    ...Object.keys(others).map((key) => `retry.${key} is unknown: the settings are maxAttempts and delayMs`),
  ];
  return problems.filter(Boolean).join('; ') || undefined;
}

function jobTypeIdProblem(value: unknown): string | undefined {
  const isUuid = typeof value === 'string' && UUID.test(value);
  return expect('jobTypeId', value, `a UUID of its own, such as '${randomUUID()}'`, isUuid);
}

function timeoutProblem(value: unknown): string | undefined {
  if (value === undefined) return undefined;
  return expect('timeoutMs', value, 'a number of milliseconds above 0', isNumber(value) && value > 0);
}

function dataSchemaProblem(value: unknown): string | undefined {
  if (value === undefined) return undefined;
  if (!isRecord(value)) return expect('dataSchema', value, 'a JSON Schema object', false);
  return thrownBy('dataSchema', () => compileDataSchema(value));
}

function defaultScheduleProblem(value: unknown): string | undefined {
  if (value !== undefined) return thrownBy('defaultSchedule', () => checkSchedule(value));
  return 'defaultSchedule is missing: a job with a supportedContext needs one, such as JobSchedule.everyMinutes(3)';
}

function supportedContextProblem(value: unknown): string | undefined {
  const isContext = Object.values<unknown>(JobContext).includes(value);
  return expect('supportedContext', value, 'JobContext.Service or JobContext.InProcess', isContext);
}

function expect(member: string, value: unknown, wanted: string, isRight: boolean): string | undefined {
  if (isRight) return undefined;
  const found = value === undefined ? 'missing' : inspect(value, { depth: 0, breakLength: Infinity });
  return `${member} is ${found}: it must be ${wanted}`;
}

function expectFunction(member: string, value: unknown): string | undefined {
  return expect(member, value, 'a function', typeof value === 'function');
}

function thrownBy(member: string, check: () => unknown): string | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    return `${member} is not valid: ${messageOf(error)}`;
  }
}

function isRecord(value: unknown): value is Unchecked {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function isNumber(value: unknown): value is number {
  return Number.isFinite(value);
}
