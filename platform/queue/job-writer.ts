import type { Knex } from 'knex';
import { sessionFor } from '../database/caller-transaction.js';
import { isLockTimeout } from '../database/database-errors.js';
import type { AtomicSession, Session } from '../database/session.js';
import { untilUnlocked } from '../database/until-unlocked.js';
import { Batcher, type BatchLimit, countThatFit } from '../support/batcher.js';
import { unknownTenant } from '../support/checks.js';
import { type AddJobs, addJobs, type NewJobs } from './add-jobs.js';
import { addKeyedJobs, addLinkedJobs } from './add-linked-jobs.js';

/** One statement carries a few megabytes, counting each job as its data and a little more. */
const JOBS_LIMIT: BatchLimit<string> = { max: 2_000_000, sizeOf: (json) => json.length + 200 };
const CALLS_LIMIT: BatchLimit<NewJobs> = {
  max: JOBS_LIMIT.max,
  sizeOf: ({ data }) => data.reduce((size, json) => size + JOBS_LIMIT.sizeOf(json), 0),
};

type Kind = 'plain' | 'linked' | 'keyed';

function kindOf({ meta }: NewJobs): Kind {
  if (meta?.key !== undefined) return 'keyed';
  return (meta?.after ?? meta?.order ?? meta?.batch) === undefined ? 'plain' : 'linked';
}

const IN_TRANSACTION: Record<Kind, AddJobs> = {
  plain: addJobs,
  linked: (session, calls) => addLinkedJobs(session, calls, true),
  keyed: (session, calls) => addKeyedJobs(session, calls, true),
};

function idsOrThrow(call: NewJobs, ids: string[] | undefined): string[] {
  if (ids === undefined) throw unknownTenant(call.tenantId);
  return ids;
}

function unlessLocked<Result>(write: Promise<Result>): Promise<Result | undefined> {
  return write.catch((error: unknown) => (isLockTimeout(error) ? undefined : Promise.reject(error)));
}

/** Cuts a call into parts that each fit in a statement. */
function split(call: NewJobs): NewJobs[] {
  const parts: NewJobs[] = [];
  for (let from = 0; from < call.data.length;) {
    const to = from + countThatFit(call.data, JOBS_LIMIT, from);
    parts.push({ ...call, data: call.data.slice(from, to), ids: call.ids?.slice(from, to) });
    from = to;
  }
  return parts;
}

/** Writes calls of one kind inside a transaction, in as many statements as their size needs. */
export async function writeAll(session: Session, calls: NewJobs[]): Promise<string[]> {
  const parts = calls.flatMap(split);
  const ids: string[][] = [];
  for (let from = 0; from < parts.length;) {
    const some = parts.slice(from, (from += countThatFit(parts, CALLS_LIMIT, from)));
    const answers = await IN_TRANSACTION[kindOf(some[0]!)](session, some);
    some.forEach((part, index) => ids.push(idsOrThrow(part, answers[index])));
  }
  return ids.flat();
}

/** Stores checked jobs. Calls outside a transaction share statements with others of their kind. */
export class JobWriter {
  /** This process's job server, once it has started. It may take a lone job as it stores it. */
  server: { addAndClaim(call: NewJobs): Promise<string[] | undefined> | undefined } | undefined;
  private readonly shared: Record<Kind, Batcher<NewJobs, string[] | undefined>>;
  private readonly alone = new Set<Promise<unknown>>();

  constructor(private readonly pool: AtomicSession) {
    this.shared = {
      plain: new Batcher((calls) => this.addPlain(calls), CALLS_LIMIT),
      linked: new Batcher((calls) => addLinkedJobs(pool, calls, false), CALLS_LIMIT),
      // Each key takes a few statements' work on the server, so fewer go together.
      keyed: new Batcher((calls) => addKeyedJobs(pool, calls, false), {
        ...CALLS_LIMIT,
        sizeOf: (call) => CALLS_LIMIT.sizeOf(call) + 4000,
      }),
    };
  }

  /** Stores all the call's jobs or none, and returns their ids. */
  async write(call: NewJobs, transaction: Knex.Transaction | undefined): Promise<string[]> {
    const session = sessionFor(this.pool, transaction);
    if (countThatFit(call.data, JOBS_LIMIT) < call.data.length) {
      return this.track(session.atomically((inside) => writeAll(inside, [call])));
    }
    if (transaction !== undefined) return writeAll(session, [call]);
    const kind = kindOf(call);
    if (kind === 'keyed') return this.track(this.writeKeyed(call));
    return idsOrThrow(call, await this.shared[kind].add(call));
  }

  /** Makes {@link flush} wait for a write that is made elsewhere. */
  track<Result>(write: Promise<Result>): Promise<Result> {
    this.alone.add(write);
    return write.finally(() => this.alone.delete(write));
  }

  /** Resolves when every call so far has its answer. */
  async flush(): Promise<void> {
    await Promise.allSettled([
      ...Object.values(this.shared).map((batcher) => batcher.flush()),
      ...this.alone,
    ]);
  }

  private async addPlain(calls: NewJobs[]): Promise<(string[] | undefined)[]> {
    const claiming = calls.length === 1 ? this.server?.addAndClaim(calls[0]!) : undefined;
    return claiming ? [await claiming] : addJobs(this.pool, calls);
  }

  /** If someone's open transaction holds one key of a shared write, each call goes on by itself. */
  private async writeKeyed(call: NewJobs): Promise<string[]> {
    const together = await unlessLocked(this.shared.keyed.add(call).then((ids) => [ids]));
    const [ids] =
      together ?? (await untilUnlocked(() => unlessLocked(addKeyedJobs(this.pool, [call], false))));
    return idsOrThrow(call, ids);
  }
}
