import type { Database } from '../database/database.js';
import type { Hint } from '../database/hint.js';
import { abortReasons } from '../execution/interruption.js';
import type { JobSurroundings } from '../execution/job-data.js';
import { RELEASED } from '../execution/outcome.js';
import type { LoadedType } from '../plugins/registry.js';
import type { NewJobs } from '../queue/add-jobs.js';
import type { KeyRing } from '../support/key-ring.js';
import { endsWithin } from '../support/time.js';
import { Backlog } from './backlog.js';
import { Brakes } from './brakes.js';
import { Claimer } from './claimer.js';
import { type HeartbeatSettings, HeartbeatThread } from './heartbeat-thread.js';
import type { HeldJob } from './held-job.js';
import { KeptSlots } from './kept-slots.js';
import type { Membership } from './membership.js';
import { OutcomeWriter } from './outcome-writer.js';
import { ParkedRuns } from './parked-runs.js';
import { Promoter } from './promoter.js';
import type { ControlParts } from './queued-controls.js';
import { Runner, type RunSettings } from './runner.js';
import { StoreSettings } from './store-settings.js';
import { isSuspect, Suspects } from './suspects.js';
import { Sweeper } from './sweeper.js';

/**
 * Jobs with steps end a few at a time, after each write of steps. A claim and a settle for each few would cost more than
 * the steps do, so while the slots have work in hand, those wait this long for more.
 */
const STEPS_PATIENCE_MS = 8;

/** The settings that a job server depends on. */
export interface ServerSettings extends RunSettings, HeartbeatSettings {
  readonly concurrency: number;
  readonly pollIntervalMs: number;
}

/** What a job server works with. */
export interface ServerParts extends ControlParts {
  /** For claims and outcomes, which queue behind nothing that jobs or callers do. */
  engine: Database;
  /** For looking for work. */
  polls: Database;
  /** For what jobs and callers do. */
  database: Database;
  membership: Membership;
  types: readonly LoadedType[];
  surroundings: JobSurroundings;
  keys: KeyRing;
}

/** Takes jobs from the queue and runs them: sweeper and hints → backlog → claimer → runner → outcome writer. */
export class JobServer {
  private readonly membership: Membership;
  private readonly keptSlots: KeptSlots;
  private readonly backlog: Backlog;
  private readonly sweeper: Sweeper;
  private readonly promoter: Promoter;
  private readonly claimer: Claimer;
  private readonly storeSettings: StoreSettings;
  private readonly runner: Runner;
  private readonly brakes: Brakes;
  private readonly suspects: Suspects;
  private readonly writer: OutcomeWriter;
  private readonly parked: ParkedRuns;
  private readonly whileBlocked: HeartbeatThread;
  private stopping = false;
  /** Whether the latest job to end had steps. */
  private isRunningSteps = false;

  constructor(
    { engine, polls, database, makerFor, files, membership, types, surroundings, keys }: ServerParts,
    settings: ServerSettings,
  ) {
    const { logger } = settings;
    this.membership = membership;
    this.keptSlots = new KeptSlots(settings.concurrency);
    this.backlog = new Backlog(types, settings.concurrency, this.keptSlots);
    this.sweeper = new Sweeper(polls, settings, (lanes) => {
      for (const lane of lanes) this.backlog.note(...lane);
      this.claimer.loop.wake();
    });
    this.promoter = new Promoter(polls, settings);
    const taker = {
      freeLoad: () => (this.writer.isBehind ? 0 : this.runner.slots.freeLoad - this.suspects.reservedLoad),
      patienceMs: () => this.patienceMs(),
      take: (jobs: HeldJob[]) => this.take(jobs),
      handBack: (job: HeldJob) => this.writer.add(job, RELEASED),
    };
    this.storeSettings = new StoreSettings(polls, membership, types, keys, logger);
    this.claimer = new Claimer(engine, membership, this.backlog, taker, this.storeSettings, settings);
    this.runner = new Runner({ database, makerFor, files }, surroundings, settings, this.keptSlots, {
      ended: (job, outcome) => {
        this.isRunningSteps = job.stepRun !== undefined;
        this.brakes.ended(job, outcome);
        const isAwaited = job.lane.isLimited || job.meta?.order !== undefined;
        this.writer.add(job, outcome, isAwaited ? 0 : this.patienceMs());
        if (job.stepRun && outcome.kind.startsWith('parked')) this.parked.add(job);
      },
      roomFreed: (lane) => {
        if (lane?.isLimited) this.claimer.holds.jobEnded(lane);
        this.claimer.loop.wake();
      },
    });
    this.writer = new OutcomeWriter(engine, logger, (lanes) => {
      for (const lane of lanes) if (lane.isLimited) this.claimer.holds.jobEnded(lane);
      this.claimer.loop.wake();
    });
    this.parked = new ParkedRuns(polls, logger, () => this.writer.flush());
    this.brakes = new Brakes({
      latestClaim: () => this.claimer.claims,
      written: () => this.writer.flush(),
      stop: (isChosen) => this.runner.holdBack(isChosen),
    });
    this.suspects = new Suspects(engine, this.runner, this.writer, logger);
    this.whileBlocked = new HeartbeatThread(engine, settings);

    membership.busySlots = () => this.runner.slots.busy;
    membership.prepareForBlocks = (node) => this.whileBlocked.renew(node);
    membership.on('alive', () => this.claimer.loop.wake());
    membership.on('beat', ({ cancelling }) => {
      if (cancelling.length === 0) return;
      // A store that has come from another database may have the same ids as its neighbours.
      const cancelled = new Set(cancelling.map((pair) => pair.join()));
      const isCancelled = (job: HeldJob) => cancelled.has(`${job.tenant},${job.id}`);
      this.runner.cancel(isCancelled);
      this.suspects.cancel(isCancelled);
    });
    membership.on('presumedDead', () => {
      this.suspects.release();
      this.runner.abortAll(abortReasons.presumedDead());
    });
  }

  start(): void {
    this.storeSettings.keyWatch.start();
    this.claimer.loop.start(Infinity);
    this.sweeper.loop.start();
    this.promoter.loop.start();
  }

  /** See {@link Claimer.addAndClaim}. */
  addAndClaim(call: NewJobs): Promise<string[] | undefined> | undefined {
    // Only a planned claim can say who may have a kept slot. The job before this one may be about to take an open one.
    return this.stopping || this.keptSlots.open < 2 ? undefined : this.claimer.addAndClaim(call);
  }

  hear(hint: Hint): void {
    switch (hint[0]) {
      case 'ready':
        if (this.backlog.note(hint[1], hint[2], hint[3], hint[4])) this.claimer.loop.wake();
        break;
      case 'due':
        this.promoter.loop.wake(hint[1]);
        break;
      case 'sweep':
        this.sweeper.loop.wake();
        break;
      case 'held':
        this.brakes.held(hint[1], hint[2]);
        break;
      case 'resumed':
        this.claimer.holds.resumed(hint[1], hint[2]);
        this.claimer.loop.wake();
        break;
      case 'answered':
        this.runner.answered(hint[1]);
        break;
      case 'cancel':
        if (!this.runner.slots.isEmpty) this.membership.beatNow();
        break;
    }
  }

  /**
   * Running jobs get most of the time to finish. Then their signals abort, and those that have still not
   * returned are handed back, which leaves the last of the time for writing outcomes.
   */
  async stop(timeoutMs: number): Promise<void> {
    const began = performance.now();
    const until = (share: number) => began + timeoutMs * share - performance.now();
    this.stopping = true;
    this.suspects.stop();
    const loops = [this.claimer, this.sweeper, this.promoter].map(({ loop }) => loop.stop());
    const quiet = Promise.all([...loops, this.storeSettings.keyWatch.stop(), this.runner.drain()]);

    await endsWithin(quiet, until(0.7));
    this.runner.abortAll(abortReasons.stopping());
    await endsWithin(quiet, until(0.9));
    await this.runner.stop();
    await endsWithin(this.writer.flush(), until(1));
    await endsWithin(this.parked.stop(), until(1));
    void this.writer.stop();
    await this.whileBlocked.stop();
  }

  private patienceMs(): number {
    return this.isRunningSteps && this.runner.slots.isStocked ? STEPS_PATIENCE_MS : 0;
  }

  private take(jobs: HeldJob[]): void {
    const plain: HeldJob[] = [];
    for (const job of jobs) {
      if (this.stopping || job.node !== this.membership.id || this.brakes.stops(job))
        this.writer.add(job, RELEASED);
      else if (isSuspect(job)) this.suspects.add(job);
      else plain.push(job);
    }
    this.runner.add(plain);
  }
}
