import { StoreJobsError } from '../../platform/contract/errors.js';
import type { Database } from '../../platform/database/database.js';
import { defineRoutine } from '../../platform/database/define-routine.js';
import { untilUnlocked } from '../../platform/database/until-unlocked.js';
import type { NewJobs } from '../../platform/queue/add-jobs.js';
import type { Transactional } from '../../platform/queue/bulk-changes.js';
import type { Destination } from '../../platform/queue/job-maker.js';
import { type JobWriter, writeAll } from '../../platform/queue/job-writer.js';
import { Batcher } from '../../platform/support/batcher.js';
import { Turns } from '../../platform/support/turns.js';

/** A request to the HTTP API that came with an idempotency key. */
export interface KeyedRequest {
  tenantId: string;
  key: string;
  /** Tells this request from others with the same key. */
  fingerprint: string;
}

/** What a key was first used for. */
interface StoredAnswer {
  fingerprint: string;
  answer: object;
}

const KEYS = { tenants: 'text[]', keys: 'text[]' } as const;
const findAnswers = defineRoutine('find_answers', KEYS).returning<(StoredAnswer | null)[]>();
const claimKeys = defineRoutine('claim_idempotency_keys', KEYS).returning<boolean[]>();
const storeAnswers = defineRoutine('store_answers', {
  ...KEYS,
  fingerprints: 'text[]',
  answers: 'text of JSON lines',
}).returning<unknown>();

/** Requests as those routines take them. */
function keysOf(requests: readonly KeyedRequest[]) {
  return {
    tenants: requests.map((request) => request.tenantId),
    keys: requests.map((request) => request.key),
    fingerprints: requests.map((request) => request.fingerprint),
  };
}

/** Each key takes an advisory lock, and PostgreSQL sets room aside for 64 locks a transaction. */
const KEYS_PER_WRITE = 50;
const CHARACTERS_PER_WRITE = 2_000_000;

/** Thrown by a write that has stored nothing, because another process holds its key or has just used it. */
class KeyTaken extends Error {}

/** A key to store, with the jobs that its request makes, if it makes any here. */
interface KeyedWrite {
  request: KeyedRequest;
  jobs: NewJobs | undefined;
  answerOf: (ids: string[]) => object;
}

function sizeOf({ jobs }: KeyedWrite): number {
  const characters = jobs?.data.reduce((sum, json) => sum + json.length, 0) ?? 0;
  return Math.max(characters, CHARACTERS_PER_WRITE / KEYS_PER_WRITE);
}

/**
 * Jobs with the same features are stored by the same statement. Those with a `key` may have to wait for a
 * host's open transaction, so each store's go by themselves.
 */
function groupOf({ request, jobs }: KeyedWrite): string {
  const meta = jobs?.meta ?? {};
  return [meta.key === undefined ? '' : request.tenantId, Boolean(jobs?.files), ...Object.keys(meta)].join();
}

/**
 * Gives a repeated request the answer that the first one got. A key and its answer are committed with the change,
 * so a crash leaves all or none. Only successes are remembered.
 */
export class Idempotency {
  private readonly lookUps: Batcher<KeyedRequest, StoredAnswer | null>;
  private readonly groups = new Map<string, Batcher<KeyedWrite, string[] | undefined>>();
  private readonly turnsByKey = new Turns();
  private readonly turnsByStore = new Turns();

  constructor(
    private readonly database: Database,
    private readonly writer: JobWriter,
  ) {
    this.lookUps = new Batcher((requests) => database.call(findAnswers, keysOf(requests)), {
      max: 500,
      sizeOf: () => 1,
    });
  }

  /** Runs `work` unless the key has an answer. `work` must write through one of the methods below. */
  once(request: KeyedRequest, work: () => Promise<object>): Promise<{ answer: object; isReplay: boolean }> {
    const attempt = async () => {
      const earlier = await this.lookUps.add(request);
      if (earlier?.fingerprint === request.fingerprint) return { answer: earlier.answer, isReplay: true };
      if (earlier) throw new StoreJobsError('idempotency_conflict', 'Another request has had this key.');
      try {
        return { answer: await work(), isReplay: false };
      } catch (error) {
        if (error instanceof KeyTaken) return undefined;
        throw error;
      }
    };
    // The lock on a key keeps other transactions out. Two repeats in this process could share one, so they take turns.
    return this.turnsByKey.take(`${request.tenantId}\n${request.key}`, () => untilUnlocked(attempt));
  }

  /** Runs `work` in a transaction that also stores its answer. A store has one such transaction at a time. */
  inTransaction<Answer extends object>(
    tenantId: string,
    keyed: KeyedRequest | undefined,
    work: (transaction: Transactional) => Promise<Answer>,
  ) {
    return this.turnsByStore.take(tenantId, () =>
      this.database.atomically(async (session) => {
        if (keyed && !(await session.call(claimKeys, keysOf([keyed])))[0]) throw new KeyTaken();
        const answer = await work({ ...session, atomically: (step) => step(session) });
        if (keyed) await session.call(storeAnswers, { ...keysOf([keyed]), answers: [answer] });
        return answer;
      }),
    );
  }

  /** Stores a request's new jobs together with its key. Requests share these writes. */
  destination(request: KeyedRequest, answerOf: KeyedWrite['answerOf']): Destination {
    return { store: (jobs) => this.writer.track(this.share({ request, jobs, answerOf })) };
  }

  /** Stores the answer to a change that has been made, and that would do no harm if it were repeated. */
  async remember(request: KeyedRequest, answer: object): Promise<void> {
    await this.share({ request, jobs: undefined, answerOf: () => answer });
  }

  private async share(item: KeyedWrite): Promise<string[]> {
    const name = groupOf(item);
    if (!this.groups.has(name)) {
      this.groups.set(name, new Batcher((items) => this.write(items), { max: CHARACTERS_PER_WRITE, sizeOf }));
    }
    const ids = await this.groups.get(name)!.add(item);
    if (ids === undefined) throw new KeyTaken();
    return ids;
  }

  /** Gives each item its jobs' ids, or `undefined` if its key is taken. */
  private write(items: KeyedWrite[]): Promise<(string[] | undefined)[]> {
    return this.database.atomically(async (session) => {
      const claimed = await session.call(claimKeys, keysOf(items.map((item) => item.request)));
      const fresh = items.filter((_, index) => claimed[index]);
      const allIds = await writeAll(
        session,
        fresh.flatMap((item) => item.jobs ?? []),
      );
      const ids = new Map(fresh.map((item) => [item, allIds.splice(0, item.jobs?.data.length ?? 0)]));
      const answers = fresh.map((item) => item.answerOf(ids.get(item)!));
      await session.call(storeAnswers, { ...keysOf(fresh.map((item) => item.request)), answers });
      return items.map((item) => ids.get(item));
    });
  }
}
