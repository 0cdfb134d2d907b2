import { type ArgumentsOf, defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import type { NewJobs } from './add-jobs.js';
import { dataApart, dataInRow } from './large-data.js';

/** Arguments with an entry for each job. */
const EACH_JOB = {
  tenants: 'text[]',
  ids: 'bigint[]',
  types: 'int[]',
  priorities: 'int[]',
  runAt: 'float8[]',
  delays: 'float8[]',
  data: 'text of lines',
  metas: 'text of JSON lines',
  large: 'text[] in binary?',
} as const;

/** An id is null if its store is unknown. */
interface AddedEach {
  ids: (number | null)[];
}

const addLinked = defineRoutine('add_linked_jobs', {
  ...EACH_JOB,
  commitsLater: 'boolean',
}).returningWithHints<AddedEach>();

const addKeyed = defineRoutine('add_keyed_jobs', {
  ...EACH_JOB,
  replace: 'boolean[]',
  waitsForKeys: 'boolean',
}).returningWithHints<AddedEach>();

function eachJob(calls: NewJobs[]): ArgumentsOf<typeof EACH_JOB> {
  const each = <Value>(valueOf: (call: NewJobs) => Value) =>
    calls.flatMap((call) => Array<Value>(call.data.length).fill(valueOf(call)));
  return {
    tenants: each((call) => call.tenantId),
    ids: calls.flatMap((call) => call.ids ?? call.data.map(() => null)),
    types: each((call) => call.type),
    priorities: each((call) => call.priority),
    runAt: each((call) => call.runAt),
    delays: each((call) => call.delayMs),
    data: calls.flatMap((call) => call.data.map(dataInRow)),
    metas: each((call) => call.meta),
    large: dataApart(calls.map((call) => call.data)),
  };
}

function idsByCall(calls: NewJobs[], { ids }: AddedEach) {
  let taken = 0;
  return calls.map(({ data }) => {
    const own = ids.slice(taken, (taken += data.length));
    return own[0] === null ? undefined : own.map(String);
  });
}

/** `AddJobs` for jobs that have a parent, an ordering key or a batch. */
export async function addLinkedJobs(session: Session, calls: NewJobs[], commitsLater: boolean) {
  return idsByCall(calls, await session.call(addLinked, { ...eachJob(calls), commitsLater }));
}

/** What a store's id stands for, if anything. */
export const parentKind = defineRoutine('parent_kind', { tenantId: 'text', id: 'bigint' }).returning<
  'job' | 'batch' | 'noStore' | null
>();

/** A keyed call's key, with its store and type. */
export function keyOf({ tenantId, type, meta }: NewJobs): string {
  return `${tenantId}\n${type}\n${meta!.key}`;
}

/**
 * `AddJobs` for calls of one keyed job each. Unless `waitsForKeys`, it fails with a lock timeout when a caller's open
 * transaction holds one of the keys.
 */
export async function addKeyedJobs(session: Session, calls: NewJobs[], waitsForKeys: boolean) {
  // Of several calls for one key, the last that replaces decides the data, or else the first.
  const deciding = new Map<string, NewJobs>();
  for (const call of calls) if (call.replace || !deciding.has(keyOf(call))) deciding.set(keyOf(call), call);
  // Every process locks keys in the same order.
  const keys = [...deciding.keys()].sort();
  const sorted = keys.map((key) => deciding.get(key)!);

  const replace = sorted.map((call) => call.replace);
  const ids = idsByCall(sorted, await session.call(addKeyed, { ...eachJob(sorted), replace, waitsForKeys }));
  const idsByKey = new Map(keys.map((key, index) => [key, ids[index]]));
  return calls.map((call) => idsByKey.get(keyOf(call)));
}
