import { messageOf } from '../contract/errors.js';
import type { Logger } from '../contract/logger.js';
import type { LoadedType } from '../plugins/registry.js';
import type { InProcessRun } from '../storage/in-process.js';
import type { ScheduleRow } from '../storage/schedules.js';
import { startTimer } from '../support/time.js';
import { abortReasons, Interruption } from '../worker/interruption.js';
import { type JobSurroundings, LazyJobData, type Run } from '../worker/job-data.js';
import { storableError } from '../worker/storable.js';
import { effectiveSchedule, spreadKeyOf } from './effective-schedule.js';
import { type RunAfter, runAfterOf } from './plan-runs.js';

/** The settings that in-process runs depend on. */
export interface InProcessSettings {
  readonly concurrency: number;
  readonly pollIntervalMs: number;
  readonly timeoutMs: number;
  readonly logger: Logger;
}

/** One in-process schedule on this node. It never overlaps itself. */
export class InProcessJob {
  /** When it should next start, by this node's clock. */
  dueAt = Infinity;
  current: Run | undefined;
  last: InProcessRun | undefined;
  private runAfter: RunAfter = () => Infinity;
  private skips = 0;
  private triggered = false;

  constructor(
    private row: ScheduleRow,
    private readonly type: LoadedType,
    private readonly settings: InProcessSettings,
  ) {
    this.plan();
  }

  /** Follows an edit. */
  update(row: ScheduleRow): void {
    const before = this.row;
    this.row = row;
    if (row.revision !== before.revision || row.dueAt !== before.dueAt || row.timeZone !== before.timeZone) {
      this.plan();
    }
    if (row.triggers !== before.triggers && !this.current) this.triggered = true;
  }

  /** For a schedule that no longer exists. */
  retire(): void {
    this.dueAt = Infinity;
    this.current?.abort(abortReasons.cancelled());
  }

  isDue(now: number): boolean {
    return this.triggered || this.dueAt <= now;
  }

  /** Lets an occurrence pass because the last run is still going. */
  skip(now: number): void {
    this.dueAt = this.runAfter(now);
    this.skips += 1;
    if (this.last) this.last.skips = this.skips;
  }

  /** Never rejects: a failure is recorded, and the next occurrence is the retry. */
  async run(now: number, surroundings: JobSurroundings): Promise<void> {
    const { tenant, type, tenantId } = this.row;
    const run = Object.assign(new Interruption(), {
      id: undefined,
      attempt: 1,
      runAt: Math.min(this.dueAt, now),
    });
    const record: InProcessRun = {
      tenant,
      type,
      startedAt: now,
      finishedAt: null,
      skips: this.skips,
      error: null,
    };
    this.current = run;
    this.last = record;
    this.triggered = false;
    if (this.dueAt <= now) this.dueAt = this.runAfter(now);

    const { plugin, name } = this.type;
    const timeoutMs = plugin.timeoutMs ?? this.settings.timeoutMs;
    const timer = startTimer(() => run.abort(abortReasons.timedOut(timeoutMs)), timeoutMs).unref();
    try {
      await plugin.execute(new LazyJobData({}, tenantId, run, surroundings));
      if (run.abortReason) throw run.abortReason;
    } catch (thrown) {
      const error = storableError(run.abortReason ?? thrown);
      record.error = error.message;
      if (error.code !== 'job_interrupted') {
        this.settings.logger.error({ tenantId, jobType: name, error }, 'An in-process job failed');
      }
    }
    clearTimeout(timer);
    record.finishedAt = Date.now();
    this.current = undefined;
  }

  private plan(): void {
    const { row } = this;
    this.runAfter = () => Infinity;
    this.dueAt = Infinity;
    if (row.dueAt === null) return;
    try {
      const runAfter = runAfterOf(effectiveSchedule(row), row.timeZone, spreadKeyOf(row.tenantId, row.id));
      this.dueAt = runAfter(Math.max(Date.now(), row.pausedUntil ?? 0));
      this.runAfter = runAfter;
    } catch (error) {
      const fields = { tenantId: row.tenantId, jobType: row.name };
      this.settings.logger.error(fields, `A schedule cannot be evaluated: ${messageOf(error)}`);
    }
  }
}
