import type { Database } from '../../platform/database/database.js';
import type { Core } from '../../platform/host/core.js';
import { createTenantServices, type TenantServices } from '../../platform/host/tenant-services.js';
import type { NewJobs } from '../../platform/queue/add-jobs.js';
import type { Destination } from '../../platform/queue/job-maker.js';
import { writeAll } from '../../platform/queue/job-writer.js';
import { Batcher } from '../../platform/support/batcher.js';
import { type AuditChange, AuditTrail } from '../access/audit-trail.js';
import type { TokenHolder } from '../access/token-queries.js';
import { claimKeys, type KeyedRequest, storeAnswers } from './idempotency-keys.js';
import { KeyTaken } from './idempotency.js';
import { Turns } from './turns.js';

/** Each key takes an advisory lock, and PostgreSQL sets room aside for 64 locks a transaction. */
const KEYS_PER_WRITE = 50;
const CHARACTERS_PER_WRITE = 2_000_000;

/** A store's services inside one transaction, and its audit trail. */
export interface ChangeScope extends Pick<TenantServices, 'jobs' | 'schedules'> {
  record: (change: AuditChange) => Promise<void>;
}

/** Who sent a request, and under which idempotency key. */
interface Caller {
  token: TokenHolder;
  keyed: KeyedRequest | undefined;
}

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
  return [meta.key === undefined ? '' : request.tenantId, ...Object.keys(meta)].join();
}

/** Commits each change together with its audit entry and its idempotency key, so a crash leaves all or none. */
export class Changes {
  private readonly groups = new Map<string, Batcher<KeyedWrite, string[] | undefined>>();
  private readonly turns = new Turns();

  constructor(private readonly core: Core) {}

  /** Runs `work` in a transaction, of which a store has one at a time. */
  make({ token, keyed }: Caller, work: (scope: ChangeScope) => Promise<object>): Promise<object> {
    const { tenantId } = token;
    return this.turns.take(tenantId, () =>
      this.core.database.atomically(async (session) => {
        if (keyed && !(await claimKeys(session, [keyed]))[0]) throw new KeyTaken();
        // What the API calls of these services needs only a session.
        const { jobs, schedules } = createTenantServices(
          { ...this.core, database: session as Database },
          tenantId,
        );
        const trail = new AuditTrail(session, tenantId);
        const record = (change: AuditChange) => trail.record(`${token.name} (API)`, change);
        const answer = await work({ jobs, schedules, record });
        if (keyed) await storeAnswers(session, [keyed], [answer]);
        return answer;
      }),
    );
  }

  /** Where a request's new jobs go. Requests share their writes, with or without idempotency keys. */
  destination({ keyed }: Caller, answerOf: KeyedWrite['answerOf']): Destination {
    const { writer } = this.core;
    if (keyed === undefined) return { store: (jobs) => writer.write(jobs, undefined) };
    return { store: (jobs) => writer.track(this.share({ request: keyed, jobs, answerOf })) };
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
    return this.core.database.atomically(async (session) => {
      const claimed = await claimKeys(
        session,
        items.map((item) => item.request),
      );
      const fresh = items.filter((_, index) => claimed[index]);
      const allIds = await writeAll(
        session,
        fresh.flatMap((item) => item.jobs ?? []),
      );
      const ids = new Map(fresh.map((item) => [item, allIds.splice(0, item.jobs?.data.length ?? 0)]));
      await storeAnswers(
        session,
        fresh.map((item) => item.request),
        fresh.map((item) => item.answerOf(ids.get(item)!)),
      );
      return items.map((item) => ids.get(item));
    });
  }
}
