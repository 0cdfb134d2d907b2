import type { NextRunCache } from '../calendar/next-run-cache.js';
import type { RunAfter } from '../calendar/next-runs.js';
import { messageOf } from '../contract/errors.js';
import type { Logger } from '../contract/logger.js';
import { clampDelay, wishesOf } from '../execution/backoff.js';
import { abortReasons, Interruption, type Limits, limitsOf } from '../execution/interruption.js';
import { execute, type JobSurroundings, LazyJobData, type Run } from '../execution/job-data.js';
import { messageWithCauses, storableError } from '../execution/storable.js';
import type { LoadedType } from '../plugins/registry.js';
import { inProcessPlan } from './in-process-plan.js';
import type { InProcessRun } from './in-process.js';
import type { ScheduleRow } from './schedules.js';

/** The settings that in-process runs depend on. */
export interface InProcessSettings extends Limits {
  readonly concurrency: number;
  readonly pollIntervalMs: number;
  readonly logger: Logger;
}

/** What all of a node's in-process jobs share. */
export interface InProcessHost {
  readonly settings: InProcessSettings;
  readonly surroundings: JobSurroundings;
  /** Called each time that the record of a job's latest run, `last`, has changed. */
  changed(job: InProcessJob): void;
}

const never: RunAfter = () => Infinity;

/** One in-process schedule on this node. It never overlaps itself. */
export class InProcessJob {
  /** When it should next start, by this node's clock. */
  dueAt = Infinity;
  current: Run | undefined;
  last: InProcessRun | undefined;
  /** The delay of the latest `RetryLaterError`. */
  askedForMs: number | undefined;
  private runAfter = never;
  private triggered = false;
  private notBefore = 0;
  /** The stored values that `runAfter` and `dueAt` were computed from, as JSON, to tell when they change. */
  private plannedFrom = '';
  private spans = '';
  /** When the occurrence of `dueAt` came, if a change of zone has put it in the past. */
  private cameAt = 0;

  constructor(
    readonly type: LoadedType,
    private readonly store: Pick<ScheduleRow, 'tenant' | 'tenantId'>,
    private readonly host: InProcessHost,
    /** Occurrences that came up to this time have been dealt with, or are from before this node had the schedule. */
    private doneUntil: number,
  ) {}

  /** Plans the next run again if the stored schedule has changed. */
  update(row: ScheduleRow, nextRunCache: NextRunCache): void {
    if (row.stoppedBy !== null) this.triggered = false;
    const plannedFrom = JSON.stringify([row.recurring, row.override, row.timeZone, row.dueAt, row.pastSpans]);
    if (plannedFrom === this.plannedFrom) return;
    // With no new span, it is the plugin that has changed, and the past times of its new default are not owed.
    const spans = JSON.stringify(row.pastSpans);
    const hasNewSpan = spans !== this.spans;
    this.plannedFrom = plannedFrom;
    this.spans = spans;
    this.cameAt = 0;
    this.runAfter = never;
    this.dueAt = Infinity;
    if (row.dueAt === null) return;
    try {
      const now = Date.now();
      const { runAfter, recent } = inProcessPlan(row, now, nextRunCache);
      this.runAfter = runAfter;
      if (this.notBefore > now && this.notBefore >= (row.pausedUntil ?? 0)) {
        this.dueAt = this.notBefore;
      } else if (hasNewSpan && recent && recent.cameAt > this.doneUntil) {
        this.dueAt = recent.scheduledAt;
        this.cameAt = recent.cameAt;
      } else {
        this.dueAt = runAfter(now);
      }
    } catch (error) {
      this.host.settings.logger.error(this.logFields, `A schedule cannot be evaluated: ${messageOf(error)}`);
    }
  }

  /** Asks for a run now, unless one is going. */
  trigger(): void {
    this.triggered = this.current === undefined;
  }

  /** Ends all runs, because the schedule no longer exists. */
  retire(): void {
    this.dueAt = Infinity;
    this.triggered = false;
    this.current?.abort(abortReasons.cancelled());
  }

  isDue(now: number): boolean {
    return this.triggered || this.dueAt <= now;
  }

  /** Lets an occurrence pass because the last run is still going. */
  skip(now: number): void {
    this.moveOn(now);
    this.record({ skips: this.last!.skips + 1 });
  }

  /**
   * Resolves when the run has ended, or has been given up for ignoring its timeout. It never rejects: a failure
   * is recorded, and the next occurrence is the retry.
   */
  async run(now: number): Promise<void> {
    const runAt = Math.min(this.dueAt, now);
    const run = Object.assign(new Interruption(), { id: undefined, attempt: 1, runAt });
    this.current = run;
    this.triggered = false;
    if (this.dueAt <= now) this.moveOn(now);
    this.record({ startedAt: now, finishedAt: null });

    const limits = limitsOf(this.type.plugin, this.host.settings);
    const hasEnded = await run.supervise(() => this.execute(run), limits, { keepsProcessAlive: false });
    if (hasEnded || run.abortReason!.code !== 'job_timed_out') return;
    const stuck = `It has ignored its signal for ${limits.abortGraceMs} ms, and will not run again until it returns.`;
    this.fail(`${run.abortReason!.message} ${stuck}`);
  }

  private moveOn(now: number): void {
    // The time of a change is by the database's clock, which may be ahead of this node's.
    this.doneUntil = Math.max(now, this.cameAt);
    this.dueAt = this.runAfter(now);
  }

  private async execute(run: Run): Promise<void> {
    try {
      const surroundings = {
        ...this.host.surroundings,
        // There is no job by which to tell whose its lines are.
        eventLogFor: (tenantId: string) =>
          this.host.surroundings.eventLogFor(tenantId, undefined, this.type.no),
      };
      await execute(this.type, new LazyJobData({}, this.store.tenantId, run, surroundings), surroundings);
      if (run.abortReason) throw run.abortReason;
      this.record({ error: null });
    } catch (thrown) {
      // A node that stops, or a store that is removed, is no fault of the job's.
      const isFailure = run.abortReason === undefined || run.abortReason.code === 'job_timed_out';
      const delayMs = run.abortReason ? undefined : clampDelay(wishesOf(thrown).retryLaterMs);
      if (delayMs !== undefined) this.putOff(delayMs);
      else if (isFailure) this.fail(run.abortReason ?? thrown);
    }
    this.current = undefined;
    this.record({ finishedAt: Date.now() });
  }

  /** The job runs again at the time that it has asked for, and the occurrences until then pass. */
  private putOff(delayMs: number): void {
    this.askedForMs = delayMs;
    this.notBefore = Date.now() + delayMs;
    if (this.dueAt !== Infinity) this.dueAt = this.notBefore;
  }

  private fail(thrown: unknown): void {
    const error = storableError(thrown);
    this.record({ error: messageWithCauses(error) });
    this.host.settings.logger.error({ ...this.logFields, error }, 'An in-process job failed');
  }

  private record(change: Partial<InProcessRun>): void {
    const { tenant } = this.store;
    this.last ??= { tenant, type: this.type.no, startedAt: 0, finishedAt: null, skips: 0, error: null };
    Object.assign(this.last, change);
    this.host.changed(this);
  }

  private get logFields() {
    return { tenantId: this.store.tenantId, jobType: this.type.name };
  }
}
