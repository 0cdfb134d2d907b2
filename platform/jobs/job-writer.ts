import type { Knex } from 'knex';
import { addJobs, type NewJobs } from '../storage/add-jobs.js';
import { sessionFor } from '../storage/caller-transaction.js';
import type { AtomicSession, Session } from '../storage/session.js';
import { Batcher, type BatchLimit, countThatFit } from '../support/batcher.js';
import { unknownTenant } from '../support/checks.js';

/** One statement carries a few megabytes, counting each job as its data and a little more. */
const JOBS_LIMIT: BatchLimit<string> = { max: 2_000_000, sizeOf: (json) => json.length + 200 };

function sizeOf({ data }: NewJobs): number {
  return data.reduce((size, json) => size + JOBS_LIMIT.sizeOf(json), 0);
}

function idsOrThrow(call: NewJobs, ids: string[] | undefined): string[] {
  if (ids === undefined) throw unknownTenant(call.tenantId);
  return ids;
}

/** Writes one call, in as many statements as its size needs. */
async function writeAlone(session: Session, call: NewJobs): Promise<string[]> {
  const parts: string[][] = [];
  for (let from = 0; from < call.data.length;) {
    const data = call.data.slice(from, (from += countThatFit(call.data, JOBS_LIMIT, from)));
    const [ids] = await addJobs(session, [{ ...call, data }]);
    parts.push(idsOrThrow(call, ids));
  }
  return parts.flat();
}

/** Stores checked jobs. Calls outside a transaction share statements. */
export class JobWriter {
  private readonly shared: Batcher<NewJobs, string[] | undefined>;

  constructor(private readonly pool: AtomicSession) {
    this.shared = new Batcher((calls) => addJobs(pool, calls), { max: JOBS_LIMIT.max, sizeOf });
  }

  /** Stores all the call's jobs or none, and returns their ids. */
  async write(call: NewJobs, transaction: Knex.Transaction | undefined): Promise<string[]> {
    const session = sessionFor(this.pool, transaction);
    if (countThatFit(call.data, JOBS_LIMIT) < call.data.length) {
      return session.atomically((inside) => writeAlone(inside, call));
    }
    if (transaction !== undefined) return writeAlone(session, call);
    return idsOrThrow(call, await this.shared.add(call));
  }

  /** Resolves when every call so far has its answer. */
  flush(): Promise<void> {
    return this.shared.flush();
  }
}
