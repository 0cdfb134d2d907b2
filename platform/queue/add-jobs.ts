import { type ArgumentsOf, defineRoutine } from '../database/define-routine.js';
import type { Hint } from '../database/hint.js';
import type { Session } from '../database/session.js';
import type { StoredFile } from './files/sources.js';
import type { JobMeta } from './job-meta.js';
import { dataApart, dataInRow } from './large-data.js';

/** The checked jobs of one call. They share everything but their data. */
export interface NewJobs {
  tenantId: string;
  type: number;
  priority: number;
  /** Milliseconds since the epoch. If null, `delayMs` applies. */
  runAt: number | null;
  delayMs: number;
  /** For each job, the text that `encodeData` gives. Never none. */
  data: string[];
  meta: JobMeta | null;
  /** For a job with a key: whether it replaces the one that is waiting. */
  replace: boolean;
  /** A batch's members, and a job with files, have their ids before they are stored. */
  ids?: number[] | undefined;
  /** For a call of one job: its files, by name. */
  files?: ReadonlyMap<string, StoredFile>;
}

/** Stores several calls in one statement. Gives each its jobs' ids, or `undefined` if its store is unknown. */
export type AddJobs = (session: Session, calls: NewJobs[]) => Promise<(string[] | undefined)[]>;

/** What `add_jobs` returns: every job's id, and for each call its store's number and how soon it is due. */
export interface Added {
  ids: number[];
  tenants: (number | null)[];
  dueInMs: number[];
}

/** The arguments of `add_jobs`, with an entry for each call. */
export const NEW_JOBS = {
  tenants: 'text[]',
  types: 'int[]',
  priorities: 'int[]',
  runAt: 'float8[]',
  delays: 'float8[]',
  metas: 'jsonb[]?',
  data: 'text',
  large: 'text[] in binary?',
} as const;

const addPlainJobs = defineRoutine('add_jobs', NEW_JOBS).returning<Added>();

/** In `data`, a line break separates jobs, and a record separator separates calls. JSON has neither. */
export function addArguments(calls: readonly NewJobs[]): ArgumentsOf<typeof NEW_JOBS> {
  return {
    tenants: calls.map((call) => call.tenantId),
    types: calls.map((call) => call.type),
    priorities: calls.map((call) => call.priority),
    runAt: calls.map((call) => call.runAt),
    delays: calls.map((call) => call.delayMs),
    metas: calls.some((call) => call.meta) ? calls.map((call) => call.meta) : null,
    data: calls.map((call) => call.data.map(dataInRow).join('\n')).join('\x1e'),
    large: dataApart(calls.map((call) => call.data)),
  };
}

/** {@link AddJobs} for jobs that wait for nothing but their time. */
export async function addJobs(session: Session, calls: NewJobs[]): Promise<(string[] | undefined)[]> {
  const { ids, tenants, dueInMs } = await session.call(addPlainJobs, addArguments(calls));
  const hints: Hint[] = [];
  let taken = 0;
  const results = calls.map(({ type, priority, data }, index) => {
    const tenant = tenants[index] ?? null;
    const own = ids.slice(taken, (taken += data.length));
    if (tenant === null) return undefined;
    const inMs = dueInMs[index]!;
    hints.push(inMs > 0 ? ['due', inMs] : ['ready', tenant, type, priority, own[0]!]);
    return own.map(String);
  });
  session.announce(hints);
  return results;
}
