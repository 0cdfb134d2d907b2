import { StoreJobsError } from '../contract/errors.js';
import { abortReasons, limitsOf } from '../execution/interruption.js';
import type { Outcome } from '../execution/outcome.js';
import { Outcomes } from '../execution/outcomes.js';
import type { QueuedRun } from '../execution/queued-run.js';
import type { Settings } from '../host/settings.js';
import type { JobMeta } from '../queue/job-meta.js';
import { show } from '../support/text.js';
import type { MemorySteps } from './memory-steps.js';

/** More runs than a job with the most steps would need. */
const MOST_RUNS = 100_000;

/** How a run ended. */
export interface Ending {
  readonly outcome: Outcome;
  /** What it threw, or why its signal aborted. */
  readonly error: unknown;
}

/** One attempt at a job, which takes several runs if it has steps. */
export class JobLife {
  runs = 0;

  constructor(
    private readonly newRun: (meta: JobMeta) => QueuedRun,
    private readonly start: (job: QueuedRun) => Promise<unknown>,
    private readonly steps: MemorySteps,
    private readonly settings: Settings,
    private readonly options: {
      readonly signal?: AbortSignal | undefined;
      readonly replay?: boolean | undefined;
    },
  ) {}

  /** Runs the job until the attempt has ended, with its steps undone if it has failed for good, or until nothing would wake it. */
  async attempt(): Promise<Ending> {
    const ending = await this.runUntilEnd({}, this.options.signal);
    const { kind } = ending.outcome;
    if (kind === 'succeeded' || kind === 'failed' || kind === 'cancelled') this.steps.close();
    if ((kind === 'failed' || kind === 'cancelled') && this.steps.hasUndos) {
      await this.runUntilEnd({ undoing: { state: kind, error: null, attempts: 0 } }, undefined);
    }
    return ending;
  }

  private async runUntilEnd(meta: JobMeta, signal: AbortSignal | undefined): Promise<Ending> {
    for (let dueAt: number | undefined; this.runs < MOST_RUNS;) {
      const job = this.newRun(this.steps.isEmpty ? meta : { ...meta, steps: dueAt ?? this.steps.job.runAt });
      dueAt = job.runAt;
      const finished = this.options.replay && !meta.undoing ? this.steps.finished : [];
      const ending = await this.run(job, signal);
      const { kind, delayMs } = ending.outcome;
      const isReplay = kind === 'released' && job.abortReason !== undefined;
      if (isReplay || kind === 'succeeded') checkReplayed(finished, job);
      if (!isReplay && !(kind.startsWith('parked') && (await this.steps.wake(delayMs!)))) return ending;
    }
    throw new StoreJobsError(
      'not_settled',
      `The job has run ${MOST_RUNS} times without ending. Look for a step that always asks to be run later.`,
    );
  }

  private async run(job: QueuedRun, signal: AbortSignal | undefined): Promise<Ending> {
    this.runs += 1;
    this.steps.job = job;
    const cancel = () => job.abort(abortReasons.cancelled());
    if (signal?.aborted) cancel();
    signal?.addEventListener('abort', cancel);

    const outcomes = new Outcomes(this.settings);
    const limits = limitsOf(job.served.loaded.plugin, this.settings);
    let running!: Promise<unknown>;
    const hasEnded = await job.supervise(() => (running = this.start(job)), limits, {
      keepsProcessAlive: true,
    });
    signal?.removeEventListener('abort', cancel);
    job.finish();
    if (!hasEnded) return { outcome: outcomes.abandoned(job, limits.abortGraceMs), error: job.abortReason };
    return running.then(
      (result) => ({ outcome: outcomes.returned(job, result), error: job.abortReason }),
      (error: unknown) => ({ outcome: outcomes.threw(job, error), error: job.abortReason ?? error }),
    );
  }
}

/** A replay that passes a finished step by has taken another path than the run before it. */
function checkReplayed(finished: readonly string[], job: QueuedRun): void {
  const missed = finished.find((name) => !job.stepRun?.names.has(name));
  if (missed === undefined) return;
  throw new StoreJobsError(
    'invalid_step',
    `A replay did not reach the finished step ${show(missed)}. A step's name, and the path to it, must depend only ` +
      "on the job's data and the results of steps, and not on the time, on chance or on what is read outside a step.",
  );
}
