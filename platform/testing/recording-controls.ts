import type { Knex } from 'knex';
import { StoreJobsError } from '../contract/errors.js';
import type { JobFiles } from '../contract/files.js';
import type { Checkpoint } from '../contract/plugin.js';
import type { Run, RunControls } from '../execution/job-data.js';
import type { Outcome } from '../execution/outcome.js';
import type { QueuedRun } from '../execution/queued-run.js';
import type { StepSettings } from '../execution/steps/step-host.js';
import type { StepStore } from '../execution/steps/step-store.js';
import { checkpointJson, checkProgress } from '../execution/storable.js';
import { badOption, checkOptionNames } from '../support/checks.js';
import type { MemoryFiles } from './memory-files.js';
import { recordCall, type RunRecord } from './run-record.js';

/** What a run can do to its own job, written down in place of being stored. */
export class RecordingControls implements RunControls<QueuedRun> {
  private readonly completions: Outcome[] = [];

  /** `earlier` is the checkpoint of an earlier attempt. */
  constructor(
    private readonly record: RunRecord,
    private readonly earlier: unknown,
    private readonly store: StepStore,
    private readonly memoryFiles: MemoryFiles,
    private readonly settings: StepSettings,
  ) {}

  /** The success that `complete` recorded. It stands whatever the job does afterwards. */
  get completion(): Outcome | undefined {
    return this.completions[0];
  }

  progress(_run: Run, done: number, total: number, message: string | undefined): void {
    this.record.progress.push(checkProgress(done, total, message));
  }

  log(_run: Run, message: string): void {
    if (typeof message !== 'string') throw badOption('message', 'a string', message);
    this.record.logs.push(message);
  }

  checkpoint(run: Run): Checkpoint {
    const { checkpoints } = this.record;
    return {
      load: async <Value>() => {
        const latest = checkpoints.length > 0 ? checkpoints.at(-1) : this.earlier;
        return latest === undefined ? undefined : (this.copy(latest) as Value);
      },
      save: async (value, options = {}) => {
        checkOptionNames(options, ['transaction']);
        const copy = this.copy(value);
        recordCall(checkpoints, run.settings ? run.settings.maskData(copy) : copy, options);
      },
    };
  }

  files(run: Run): JobFiles {
    return this.memoryFiles.forJob(String(run.id));
  }

  complete(job: QueuedRun, transaction: Knex.Transaction, result: unknown): Promise<void> {
    return job.noteCompletion(this.completeIn(transaction, job, result));
  }

  steps() {
    return { store: this.store, settings: this.settings };
  }

  requester(): undefined {
    return undefined;
  }

  private async completeIn(transaction: Knex.Transaction, run: QueuedRun, result: unknown): Promise<void> {
    if (Object(transaction) !== transaction) throw badOption('transaction', 'a transaction', transaction);
    if (run.abortReason?.code === 'job_cancelled' || this.completion) {
      throw new StoreJobsError(
        'job_lost',
        'The job has ended or been cancelled, so this attempt cannot commit.',
      );
    }
    const detail = run.storedResult(result, this.settings.maxDataBytes);
    recordCall(this.completions, { kind: 'succeeded', detail, delayMs: null }, { transaction });
    // Like the real statement, this is refused in a transaction in which one has failed.
    if (transaction.isTransaction) await transaction.raw('SELECT 1');
  }

  private copy(checkpoint: unknown): unknown {
    return JSON.parse(checkpointJson(checkpoint, this.settings.maxDataBytes));
  }
}
