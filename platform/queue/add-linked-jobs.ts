import type { Hint } from '../database/hint.js';
import { lines, numbers, type Session } from '../database/session.js';
import type { NewJobs } from './add-jobs.js';

/** Calls a routine that takes an entry for each job, and gives the ids back by call. */
async function addEach(session: Session, routine: string, calls: NewJobs[], ...more: unknown[]) {
  const each = <Value>(valueOf: (call: NewJobs) => Value) =>
    calls.flatMap((call) => Array<Value>(call.data.length).fill(valueOf(call)));
  const { ids, hints } = await session.call<{ ids: (number | null)[]; hints: Hint[] }>(
    routine,
    each((call) => call.tenantId),
    numbers(calls.flatMap((call) => call.ids ?? call.data.map(() => null))),
    numbers(each((call) => call.type)),
    numbers(each((call) => call.priority)),
    numbers(each((call) => call.runAt)),
    numbers(each((call) => call.delayMs)),
    lines(calls.flatMap((call) => call.data)),
    lines(each((call) => JSON.stringify(call.meta))),
    ...more,
  );
  session.announce(hints);

  let taken = 0;
  return calls.map(({ data }) => {
    const own = ids.slice(taken, (taken += data.length));
    return own[0] === null ? undefined : own.map(String);
  });
}

/** `AddJobs` for jobs that have a parent, an ordering key or a batch. */
export function addLinkedJobs(session: Session, calls: NewJobs[], inTransaction: boolean) {
  return addEach(session, 'add_linked_jobs', calls, inTransaction);
}

/** What a store's id stands for, if anything. */
export function parentKind(session: Session, tenantId: string, id: number): Promise<'job' | 'batch' | null> {
  return session.call('parent_kind', tenantId, id);
}

function keyOf({ tenantId, type, meta }: NewJobs): string {
  return `${tenantId}\n${type}\n${meta!.key}`;
}

/**
 * `AddJobs` for calls of one keyed job each. Unless `patient`, it fails with a lock timeout when a caller's open
 * transaction holds one of the keys.
 */
export async function addKeyedJobs(session: Session, calls: NewJobs[], patient: boolean) {
  // Of several calls for one key, the last that replaces decides the data, or else the first.
  const deciding = new Map<string, NewJobs>();
  for (const call of calls) if (call.replace || !deciding.has(keyOf(call))) deciding.set(keyOf(call), call);
  // Every process locks keys in the same order.
  const keys = [...deciding.keys()].sort();
  const sorted = keys.map((key) => deciding.get(key)!);

  const replaces = sorted.map((call) => call.replace);
  const ids = await addEach(session, 'add_keyed_jobs', sorted, replaces, patient);
  const idsByKey = new Map(keys.map((key, index) => [key, ids[index]]));
  return calls.map((call) => idsByKey.get(keyOf(call)));
}
