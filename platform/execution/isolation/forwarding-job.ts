import type { IPlugin, JobData } from '../../contract/plugin.js';
import { isRecord } from '../../plugins/member-checks.js';
import { type Elsewhere, RUNS_ELSEWHERE } from '../elsewhere.js';
import type { Limits } from '../interruption.js';
import type { LazyJobData } from '../job-data.js';
import { delayAskedFor } from './crossing-errors.js';
import type { GuestPool } from './guest-pool.js';
import { QUICK_MS } from './placement.js';
import { type GuestType, Task } from './task.js';

/** Unless the job or the host sets one. */
const DEFAULT_TIMEOUT_MS = 5 * 60_000;

/**
 * The object that acts on the node for a guest's plugin. To the rest of the platform it is an ordinary plugin, which
 * has yet to be checked, and whose `execute` sends the job to a guest.
 */
export function forwardingPlugin(
  members: Record<string, unknown>,
  pool: GuestPool,
  services: readonly string[],
  host: Limits,
): IPlugin {
  const { execute, jobTypeId, retry } = members;
  if (typeof execute !== 'function' || typeof jobTypeId !== 'string') return members as unknown as IPlugin;

  const hostTimeoutMs = host.timeoutMs === Infinity ? DEFAULT_TIMEOUT_MS : host.timeoutMs;
  const timeoutMs = members['timeoutMs'] === undefined ? hostTimeoutMs : (members['timeoutMs'] as number);
  const type: GuestType = {
    id: jobTypeId.toLowerCase(),
    limits: { timeoutMs, abortGraceMs: host.abortGraceMs },
    services,
    averageMs: 2 * QUICK_MS,
  };
  const job = {
    ...members,
    ...(isRecord(retry) &&
      typeof retry['delayMs'] === 'function' && { retry: { ...retry, delayMs: delayAskedFor } }),
    timeoutMs,
    // A job may have these for its own use.
    start: undefined,
    stop: undefined,
    execute: (jobData: JobData) => pool.run(new Task(type, jobData as LazyJobData)),
    [RUNS_ELSEWHERE]: {
      upgradeData: (jobData, fromVersion) => pool.run(new Task(type, jobData as LazyJobData, fromVersion)),
    } satisfies Elsewhere[typeof RUNS_ELSEWHERE],
  };
  return job as unknown as IPlugin;
}
