import type { NewJobs } from '../queue/add-jobs.js';
import { addEach } from '../queue/add-linked-jobs.js';
import type { Session } from '../database/session.js';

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

/** The id of the newest job that was given a key. `lock` keeps the key from others until the transaction ends. */
export function keyHolder(
  session: Session,
  { tenantId, type, key }: { tenantId: string; type: number; key: string },
  lock: boolean,
): Promise<number | null> {
  return session.call('key_holder', tenantId, type, key, lock);
}
