import { setTimeout as sleep } from 'node:timers/promises';
import { StoreJobsError } from '../contract/errors.js';
import type { Core } from '../host/core.js';
import { runsInProcess } from '../plugins/registry.js';
import { Scheduler } from '../schedules/scheduler.js';
import { endsWithin } from '../support/time.js';
import { promote } from '../worker/claim.js';
import { JOBS_PER_PROMOTION } from '../worker/promoter.js';
import { openGate, setClock, shutGate } from './controls.js';
import { InProcessRuns } from './in-process-runs.js';
import { busiestTypes, readPendingWork } from './pending-work.js';

const LONGEST_PAUSE_MS = 20;
const MOST_TYPES_NAMED = 3;

/** Where one call takes the clock, and how. */
interface ClockMove {
  readonly to: number;
  /** Whether to leap there, with nothing run on the way. */
  readonly outage: boolean;
  readonly timeoutMs: number;
}

/** Lets a started platform's jobs run, and moves its clock on from one due time to the next. */
export class Driver {
  private readonly types: readonly number[];
  /** A scheduler to run at each move of the clock. The node's own would wait for its timer. */
  private readonly scheduler: Scheduler;
  private readonly inProcess: InProcessRuns;
  private givesUpAt = Infinity;

  /** `isExecuting` covers the moment after `complete`, when a job is still at work but no longer in the queue. */
  constructor(
    private readonly core: Core,
    private readonly clock: { now: number },
    private readonly isExecuting: () => boolean,
  ) {
    this.types = core.registry.loaded.filter((type) => !runsInProcess(type)).map((type) => type.no);
    this.scheduler = new Scheduler(core.database, this.types, core.settings);
    this.inProcess = new InProcessRuns(core);
  }

  async advanceTo({ to, outage, timeoutMs }: ClockMove): Promise<void> {
    const { database, writer } = this.core;
    this.givesUpAt = performance.now() + timeoutMs;
    await writer.flush();
    if (outage) await this.moveClock(to);
    await openGate(database);
    try {
      for (;;) {
        const nextAt = await this.settle();
        if (nextAt === undefined) throw await this.notSettled(timeoutMs, to);
        if (this.clock.now === to) return;
        await this.moveClock(Math.min(nextAt, to));
      }
    } finally {
      await shutGate(database);
    }
  }

  private async moveClock(to: number): Promise<void> {
    await setClock(this.core.database, to);
    this.clock.now = to;
  }

  /** Waits until nothing is due, and says when something next will be. `undefined` if time runs out first. */
  private async settle(): Promise<number | undefined> {
    const { database, hints, followUps, writer, eventLogs } = this.core;
    for (let pauseMs = 1; performance.now() < this.givesUpAt;) {
      const wasExecuting = this.isExecuting();
      await Promise.all([writer.flush(), eventLogs.flush()]);
      const pending = await readPendingWork(database, this.types);

      if (pending.hasDueJobs || pending.hasDueSchedules) {
        if (pending.hasDueJobs) await promote(database, JOBS_PER_PROMOTION);
        if (pending.hasDueSchedules) await this.scheduler.pass();
      } else if (pending.hasReadyJobs || pending.isWorking || wasExecuting || this.isExecuting()) {
        if (pending.hasReadyJobs) hints.announce([['sweep']]);
        // The node times its probes by the real clock.
        hints.announce(pending.readyIntegrations.map((which) => ['resumed', ...which]));
        followUps.wake();
        await sleep(pauseMs);
        pauseMs = Math.min(pauseMs * 1.25, LONGEST_PAUSE_MS);
      } else {
        const runs = this.inProcess.runDue(this.clock.now);
        if (!(await endsWithin(runs, this.givesUpAt - performance.now()))) break;
        if (!(await runs)) return Math.min(pending.nextAt ?? Infinity, this.inProcess.nextAt);
      }
    }
    return undefined;
  }

  private async notSettled(timeoutMs: number, to: number): Promise<StoreJobsError> {
    const types = await busiestTypes(this.core.database);
    const time = (epochMs: number) => new Date(epochMs).toISOString();
    const starts = types
      .filter((type) => type.starts > 1)
      .slice(0, MOST_TYPES_NAMED)
      .map(({ name, starts }) => `"${name}" has started ${starts} times.`);
    const running = types
      .filter((type) => type.running.length > 0)
      .map(({ name, running }) => `"${name}" is still running (job ${running.join(', ')}).`);
    return new StoreJobsError(
      'not_settled',
      [
        `The jobs had not settled after ${timeoutMs} ms of real time.`,
        ...(this.clock.now < to
          ? [`The clock is at ${time(this.clock.now)}, on its way to ${time(to)}.`]
          : []),
        ...starts,
        ...running,
        'Look for a job that never returns, one that keeps scheduling itself, a frequent schedule to pause, ' +
          'or a transaction left open. If there is just much to do, raise "timeoutMs".',
      ].join(' '),
    );
  }
}
