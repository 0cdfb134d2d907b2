import type { Logger } from '../contract/logger.js';
import type { Session } from '../database/session.js';
import type { NewJobs } from '../queue/add-jobs.js';
import { Loop } from '../support/loop.js';
import type { Backlog, PlannedRequest } from './backlog.js';
import { addAndClaim, claim, type Claimed, voidClaim } from './claim.js';
import { SLOT } from './fair-share.js';
import { HeldJob } from './held-job.js';
import { Holds } from './holds.js';
import type { Membership } from './membership.js';
import type { StoreSettings } from './store-settings.js';

/** Whoever runs what is claimed. */
export interface Taker {
  freeLoad(): number;
  /** For how long after a claim the next one can wait, so that it takes more jobs at once. */
  patienceMs(): number;
  take(jobs: HeldJob[]): void;
  handBack(job: HeldJob): void;
}

interface ClaimerSettings {
  readonly logger: Logger;
  readonly pollIntervalMs: number;
  readonly heartbeatTimeoutMs: number;
}

/** Claims as much as the node has room for, one claim at a time, whenever it is woken. */
export class Claimer {
  readonly loop: Loop;
  readonly holds: Holds;
  /** The number of the latest claim. */
  claims = 0;
  private isClaiming = false;
  private sentAt = 0;
  private claimedAt = 0;
  /** An answer that is read later than this may have lain there while the process was frozen, and lost its jobs. */
  private readonly staleAfterMs: number;
  /** A claim that failed here, and may still have been committed. */
  private inDoubt: { node: number; claim: number } | undefined;

  constructor(
    private readonly database: Session,
    private readonly membership: Membership,
    private readonly backlog: Backlog,
    private readonly taker: Taker,
    private readonly settings: StoreSettings,
    { logger, pollIntervalMs, heartbeatTimeoutMs }: ClaimerSettings,
  ) {
    this.staleAfterMs = heartbeatTimeoutMs / 2;
    this.holds = new Holds(backlog, pollIntervalMs);
    this.loop = new Loop('Claiming jobs', logger, () => this.claimOnce());
  }

  /**
   * Stores a job and claims it with one commit, if the node would claim it next anyway: nothing else is waiting,
   * and there is room even for a store at its most. Otherwise it returns nothing, and the caller stores the job.
   */
  addAndClaim(call: NewJobs): Promise<string[] | undefined> | undefined {
    const node = this.membership.id;
    const isOneDueJob = call.data.length === 1 && call.runAt === null && call.delayMs === 0;
    const isIdle = !this.isClaiming && !this.inDoubt && this.backlog.isEmpty && !this.holds.affect(call.type);
    const hasRoom = this.backlog.serves(call.type) && this.taker.freeLoad() > SLOT;
    if (node === undefined || !isOneDueJob || !isIdle || !hasRoom) return undefined;
    if (this.settings.covers(call.type)) return undefined;

    const adding = this.claiming(node, async (claimNo) => {
      const added = await addAndClaim(this.database, node, claimNo, call);
      if (added?.claimed) {
        const jobs = this.accept([this.backlog.requestFor(added.head)], added.claimed, node, claimNo);
        // The caller gets the job's id before the job starts.
        setImmediate(() => this.taker.take(jobs));
      }
      return added && [String(added.head[3])];
    });
    return adding.finally(() => this.loop.wake());
  }

  private async claimOnce(): Promise<number> {
    if (this.isClaiming) return Infinity;
    if (this.inDoubt) await this.database.call(voidClaim, this.inDoubt);
    this.inDoubt = undefined;

    const restMs = this.holds.releaseDue();
    const pauseMs = this.claimedAt + this.taker.patienceMs() - performance.now();
    if (pauseMs > 0) return Math.min(pauseMs, restMs);
    const node = this.membership.id;
    const requests = node === undefined ? [] : this.backlog.plan(this.taker.freeLoad());
    if (node === undefined || requests.length === 0) return restMs;

    await this.claiming(node, async (claimNo) => {
      let claimed: Claimed | null = null;
      try {
        claimed = requests.some(({ type }) => this.settings.covers(type))
          ? await this.settings.claim(this.database, node, claimNo, requests)
          : await claim(this.database, node, claimNo, requests);
      } finally {
        if (claimed === null) for (const request of requests) this.backlog.answered(request, request.from);
      }
      if (claimed === null) this.membership.presumedDead(node);
      else this.taker.take(this.accept(requests, claimed, node, claimNo));
    });
    return 0;
  }

  private async claiming<Result>(node: number, work: (claimNo: number) => Promise<Result>): Promise<Result> {
    const claimNo = (this.claims += 1);
    this.isClaiming = true;
    this.sentAt = performance.now();
    try {
      return await work(claimNo);
    } catch (error) {
      this.inDoubt = { node, claim: claimNo };
      throw error;
    } finally {
      this.isClaiming = false;
      this.claimedAt = performance.now();
    }
  }

  private accept(requests: PlannedRequest[], claimed: Claimed, node: number, claimNo: number): HeldJob[] {
    this.backlog.learn(claimed.types);
    requests.forEach(({ lane }, index) => (lane.share.id = claimed.tenantIds[index] ?? lane.share.id));
    const taken = requests.map(() => ({ count: 0, lastId: 0, bytes: 0 }));
    const jobs: HeldJob[] = [];
    let largeCount = 0;
    for (const row of claimed.jobs) {
      const [index, id, , , data, meta] = row;
      const { lane } = requests[index]!;
      const tally = taken[index]!;
      tally.count += 1;
      tally.lastId = Math.max(tally.lastId, id);
      if (typeof data !== 'number') {
        jobs.push(new HeldJob(lane, node, claimNo, row, data, meta));
        continue;
      }
      tally.bytes += data;
      const large = claimed.large[largeCount];
      const parent = claimed.parents[largeCount];
      largeCount += 1;
      const job = new HeldJob(lane, node, claimNo, row, large ?? '', parent ? { ...meta, parent } : meta);
      // The lane's jobs were larger than expected. The next claim knows better.
      if (!large) this.taker.handBack(job);
      else jobs.push(job);
    }
    if (claimed.steps && jobs[0]) jobs[0].claimedSteps = claimed.steps;
    const limits = new Map(claimed.limits.map((limit) => [limit[0], limit]));
    requests.forEach((request, index) => {
      const { lane } = request;
      const { count, lastId, bytes } = taken[index]!;
      const [, heldBy = null, , , isProbeFree = null] = limits.get(index) ?? [];
      const isProbe = isProbeFree !== null;
      lane.share.weight = claimed.weights[index] ?? 1;
      lane.isLimited ||= limits.has(index);
      lane.yielded(count, request.count, bytes);

      const mayHaveMore = count === request.count || heldBy !== null;
      // A probe comes from anywhere in its lane.
      const resumeAt = isProbe ? request.from : Math.max(lastId + 1, request.from);
      this.backlog.answered(request, mayHaveMore ? resumeAt : Infinity);
      for (const job of isProbe ? jobs.filter((each) => each.lane === lane) : []) {
        job.isProbe = true;
        job.isExcused = isProbeFree === true;
      }
      if (lane.isLimited && count === 0) this.holds.answered(lane, limits.get(index));
    });
    // Lanes that got nothing have gone ahead of these in the line for a limit.
    requests.forEach(({ lane }, index) => {
      if (lane.isLimited && taken[index]!.count > 0) this.holds.answered(lane, limits.get(index));
    });
    if (performance.now() - this.sentAt > this.staleAfterMs)
      for (const job of jobs.splice(0)) this.taker.handBack(job);
    return claimed.settings ? this.withSettings(jobs, requests, claimed.settings) : jobs;
  }

  /** Gives the jobs their stores' settings, and hands back those whose secrets this node cannot read. */
  private withSettings(
    jobs: HeldJob[],
    requests: PlannedRequest[],
    settings: NonNullable<Claimed['settings']>,
  ) {
    const byLane = new Map(requests.map(({ lane }, index) => [lane, settings[index]]));
    return jobs.filter((job) => {
      const own = byLane.get(job.lane);
      if (own === 'unreadable') this.taker.handBack(job);
      else job.settings = own;
      return own !== 'unreadable';
    });
  }
}
