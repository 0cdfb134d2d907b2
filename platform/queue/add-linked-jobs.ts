import type { NewJobs } from './add-jobs.js';
import type { Hint } from '../database/hints.js';
import { lines, numbers, type Session } from '../database/session.js';

/** Calls a routine that takes an entry for each job, and gives the ids back by call. */
export async function addEach(session: Session, routine: string, calls: NewJobs[], ...more: unknown[]) {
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
