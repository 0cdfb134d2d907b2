import type { Knex } from 'knex';
import { sessionFor } from '../database/caller-transaction.js';
import { KeyedBatcher } from '../database/keyed-batcher.js';
import type { AtomicSession, Session } from '../database/session.js';
import { Batcher, type BatchLimit, countThatFit } from '../support/batcher.js';
import { refuseAbsent } from '../tenants/departures.js';
import { type AddJobs, addJobs, type NewJobs } from './add-jobs.js';
import { addKeyedJobs, addLinkedJobs, keyOf } from './add-linked-jobs.js';
import { giveFiles, takeSpareFilesBack } from './files/job-files.js';

/** One statement carries a few megabytes, counting each job as its data and a little more. */
const JOBS_LIMIT: BatchLimit<string> = { max: 2_000_000, sizeOf: (json) => json.length + 200 };
const CALLS_LIMIT: BatchLimit<NewJobs> = {
  max: JOBS_LIMIT.max,
  sizeOf: ({ data }) => data.reduce((size, json) => size + JOBS_LIMIT.sizeOf(json), 0),
};

type Kind = 'plain' | 'linked' | 'keyed';

function kindOf({ meta, files }: NewJobs): Kind {
  if (meta?.key !== undefined) return 'keyed';
  // The statement for plain jobs takes no ids.
  if (files) return 'linked';
  return (meta?.after ?? meta?.order ?? meta?.batch) === undefined ? 'plain' : 'linked';
}

const IN_TRANSACTION: Record<Kind, AddJobs> = {
  plain: addJobs,
  linked: (session, calls) => addLinkedJobs(session, calls, true),
  keyed: (session, calls) => addKeyedJobs(session, calls, true),
};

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
  const ready: NewJobs[] = [];
  for (const call of calls) ready.push(call.files ? await giveFiles(session, call) : call);
  const parts = ready.flatMap(split);
  const ids: string[][] = [];
  for (let from = 0; from < parts.length;) {
    const some = parts.slice(from, (from += countThatFit(parts, CALLS_LIMIT, from)));
    const answers = await IN_TRANSACTION[kindOf(some[0]!)](session, some);
    for (const [index, part] of some.entries())
      ids.push(answers[index] ?? (await refuseAbsent(session, part.tenantId)));
  }
  for (const [index, part] of parts.entries()) {
    if (part.files) await takeSpareFilesBack(session, part, ids[index]![0]!);
  }
  return ids.flat();
}

/** Stores checked jobs. Calls outside a transaction share statements with others of their kind. */
export class JobWriter {
  /** This process's job server, once it has started. It may take a lone job as it stores it. */
  server: { addAndClaim(call: NewJobs): Promise<string[] | undefined> | undefined } | undefined;
  private readonly shared: Record<'plain' | 'linked', Batcher<NewJobs, string[] | undefined>>;
  private readonly keyed: KeyedBatcher<NewJobs, string[] | undefined>;
  private readonly alone = new Set<Promise<unknown>>();

  constructor(private readonly pool: AtomicSession) {
    this.shared = {
      plain: new Batcher((calls) => this.addPlain(calls), CALLS_LIMIT),
      linked: new Batcher((calls) => addLinkedJobs(pool, calls, false), CALLS_LIMIT),
    };
    this.keyed = new KeyedBatcher(
      { write: (calls) => addKeyedJobs(pool, calls, false), tenantOf: (call) => call.tenantId, keyOf },
      // Each key takes a few statements' work on the server, so fewer go together.
      { ...CALLS_LIMIT, sizeOf: (call) => CALLS_LIMIT.sizeOf(call) + 4000 },
    );
  }

  /** Stores all the call's jobs or none, and returns their ids. */
  async write(call: NewJobs, transaction: Knex.Transaction | undefined): Promise<string[]> {
    const session = sessionFor(this.pool, transaction);
    if (call.files || countThatFit(call.data, JOBS_LIMIT) < call.data.length) {
      return this.track(session.atomically((inside) => writeAll(inside, [call])));
    }
    if (transaction !== undefined) return writeAll(session, [call]);
    const kind = kindOf(call);
    const ids = await (kind === 'keyed' ? this.track(this.keyed.add(call)) : this.shared[kind].add(call));
    return ids ?? refuseAbsent(session, call.tenantId);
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
}
