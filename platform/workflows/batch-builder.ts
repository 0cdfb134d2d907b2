import type { ZoneClock } from '../calendar/zone-clock.js';
import type { BatchBuilder, MemberOptions } from '../contract/batch.js';
import { StoreJobsError } from '../contract/errors.js';
import type { InTransaction } from '../contract/job-options.js';
import type { Session } from '../database/session.js';
import type { NewJobs } from '../queue/add-jobs.js';
import { type Destination, type JobMaker, MOST_JOBS_PER_CALL } from '../queue/job-maker.js';
import type { JobMeta } from '../queue/job-meta.js';
import { MEMBER_OPTIONS } from '../queue/schedule-options.js';
import { checkOptionNames } from '../support/checks.js';
import { reserveIds } from './batches.js';

const MOST_RESERVED_AHEAD = 4096;

/** Collects a batch's members in memory, so that no transaction stays open while the caller's code runs. */
export class Members implements Destination {
  readonly calls: NewJobs[] = [];
  total = 0;
  private readonly ids = new Set<number>();
  private readonly underWay = new Set<Promise<unknown>>();
  private spareIds: number[] = [];
  private lastTaking: Promise<unknown> = Promise.resolve();
  private failure: { error: unknown } | undefined;
  private isClosed = false;
  private clock: Promise<ZoneClock> | undefined;

  /** `parent` is the meta that names what the batch as a whole waits for. */
  constructor(
    private readonly session: Session,
    private readonly batchId: number,
    private readonly parent: JobMeta | null,
  ) {}

  /** What `fill` gets. */
  builder(maker: JobMaker, tenantId: string, { transaction }: InTransaction): BatchBuilder {
    const add = (how: 'one' | 'many', job: unknown, data: unknown, options: MemberOptions) =>
      this.watch(async () => {
        checkOptionNames(options, MEMBER_OPTIONS);
        return maker[how](tenantId, job, data, { ...options, transaction }, this);
      });
    return {
      schedule: (job: unknown, data: unknown = {}, options: MemberOptions = {}) =>
        this.watch(async () => (await add('one', job, data, options))[0]!),
      scheduleMany: (job, items, options = {}) => add('many', job, items, options),
    };
  }

  isPending(id: number): boolean {
    return this.ids.has(id);
  }

  clockOnce(read: () => Promise<ZoneClock>): Promise<ZoneClock> {
    return (this.clock ??= read());
  }

  async store(call: NewJobs): Promise<string[]> {
    const ownParent = call.meta?.after;
    if (this.parent && ownParent !== undefined && !this.isPending(ownParent)) {
      throw new StoreJobsError(
        'invalid_option',
        'In a batch that has a parent, a member can only follow another member.',
      );
    }
    this.total += call.data.length;
    if (this.total > MOST_JOBS_PER_CALL) {
      throw new StoreJobsError(
        'data_too_large',
        `A batch has at most ${MOST_JOBS_PER_CALL} members. Split it.`,
      );
    }
    // Ids are given in the order of the calls, which is the order that an ordering key keeps.
    const taking = this.lastTaking.then(() => this.takeIds(call.data.length));
    this.lastTaking = taking;
    const ids = await taking;
    for (const id of ids) this.ids.add(id);
    const meta = { ...(ownParent === undefined && this.parent), ...call.meta, batch: this.batchId };
    this.calls.push({ ...call, ids, meta });
    return ids.map(String);
  }

  /** Waits for calls that `fill` did not wait for. If any call has failed, caught or not, so does the batch. */
  async close(): Promise<void> {
    while (this.underWay.size > 0) await Promise.allSettled(this.underWay);
    this.isClosed = true;
    if (this.failure) throw this.failure.error;
  }

  private watch<Result>(call: () => Promise<Result>): Promise<Result> {
    if (this.isClosed) {
      const message = 'The batch has already been stored. Schedule its members before its function returns.';
      return Promise.reject(new StoreJobsError('batch_closed', message));
    }
    const result = call();
    const watched: Promise<unknown> = result
      .catch((error: unknown) => (this.failure ??= { error }))
      .then(() => this.underWay.delete(watched));
    this.underWay.add(watched);
    return result;
  }

  private async takeIds(count: number): Promise<number[]> {
    if (this.spareIds.length < count) {
      const ahead = Math.min(this.total, MOST_RESERVED_AHEAD);
      this.spareIds = [
        ...this.spareIds,
        ...(await this.session.call(reserveIds, { count: count - this.spareIds.length + ahead })),
      ];
    }
    return this.spareIds.splice(0, count);
  }
}
