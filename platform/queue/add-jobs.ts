import type { Hint } from '../database/hint.js';
import { lines, numbers, type Session } from '../database/session.js';
import type { JobMeta } from './job-meta.js';

/** The checked jobs of one call. They share everything but their data. */
export interface NewJobs {
  tenantId: string;
  type: number;
  priority: number;
  /** Milliseconds since the epoch. If null, `delayMs` applies. */
  runAt: number | null;
  delayMs: number;
  /** One JSON text for each job; never none. */
  data: string[];
  meta: JobMeta | null;
  /** For a job with a key: whether it replaces the one that is waiting. */
  replace: boolean;
  /** A batch's members have their ids before they are stored. */
  ids?: number[] | undefined;
}

/** Stores several calls in one statement. Gives each its jobs' ids, or `undefined` if its store is unknown. */
export type AddJobs = (session: Session, calls: NewJobs[]) => Promise<(string[] | undefined)[]>;

/** What `add_jobs` returns: every job's id, and for each call its store's number and how soon it is due. */
export interface Added {
  ids: number[];
  tenants: (number | null)[];
  dueInMs: number[];
}

/** What `add_jobs` takes. */
export function addArguments(calls: readonly NewJobs[]): unknown[] {
  return [
    calls.map((call) => call.tenantId),
    numbers(calls.map((call) => call.type)),
    numbers(calls.map((call) => call.priority)),
    numbers(calls.map((call) => call.runAt)),
    numbers(calls.map((call) => call.delayMs)),
    calls.some((call) => call.meta) ? calls.map((call) => call.meta && JSON.stringify(call.meta)) : null,
    calls.map((call) => lines(call.data)).join('\x1e'),
  ];
}

/** {@link AddJobs} for jobs that wait for nothing but their time. */
export async function addJobs(session: Session, calls: NewJobs[]): Promise<(string[] | undefined)[]> {
  const { ids, tenants, dueInMs } = await session.call<Added>('add_jobs', ...addArguments(calls));
  const hints: Hint[] = [];
  let taken = 0;
  const results = calls.map(({ type, priority, data }, index) => {
    const tenant = tenants[index] ?? null;
    if (tenant === null) return undefined;
    const own = ids.slice(taken, (taken += data.length));
    const inMs = dueInMs[index]!;
    hints.push(inMs > 0 ? ['due', inMs] : ['ready', tenant, type, priority, own[0]!]);
    return own.map(String);
  });
  session.announce(hints);
  return results;
}
