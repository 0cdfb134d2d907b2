import type { Knex } from 'knex';
import { StoreJobsError } from '../contract/errors.js';
import type { Checkpoint } from '../contract/plugin.js';
import type { Requester } from '../workflows/requests.js';
import { ALERT_MARK } from '../events/alert-queries.js';
import { CallerTransaction, sessionFor } from '../database/caller-transaction.js';
import { untilUnlocked } from '../queue/change-jobs.js';
import {
  completeJob,
  type CompletionState,
  completionStates,
  loadCheckpoint,
  markAwaitingReply,
  saveCheckpoint,
} from './long-jobs.js';
import type { AtomicSession } from '../database/session.js';
import { Batcher } from '../support/batcher.js';
import { badOption, checkOptionNames } from '../support/checks.js';
import type { HeldJob } from './held-job.js';
import type { RunControls } from '../execution/job-data.js';
import { JobNotes } from './job-notes.js';
import type { Lane } from './lane.js';
import type { OutcomeSettings } from '../execution/outcomes.js';
import type { Slots } from './slots.js';
import { storableResult } from '../execution/storable.js';

/** A checkpoint is refused rather than cut short: the job would resume from the wrong place. */
export function checkpointJson(value: unknown, maxDataBytes: number): string {
  const json = JSON.stringify(value) as string | undefined;
  if (json === undefined) throw badOption('checkpoint', 'a JSON value', value, 'invalid_data');
  if (Buffer.byteLength(json) <= maxDataBytes) return json;
  throw new StoreJobsError('data_too_large', `A checkpoint may take at most ${maxDataBytes} bytes as JSON.`);
}

/** What a job from the queue can do to itself while it runs. Every write is fenced by its attempt. */
export class QueuedControls implements RunControls<HeldJob> {
  private readonly notes: JobNotes;
  private readonly completionStates: Batcher<HeldJob, CompletionState>;

  constructor(
    private readonly database: AtomicSession,
    private readonly slots: Slots,
    private readonly settings: OutcomeSettings,
    private readonly onRoomFreed: (lane: Lane) => void,
  ) {
    this.notes = new JobNotes(database, settings.logger);
    this.completionStates = new Batcher((jobs) => completionStates(database, jobs), {
      max: 1000,
      sizeOf: () => 1,
    });
  }

  progress(job: HeldJob, done: number, total: number, message: string | undefined): void {
    this.notes.progress(job, done, total, message);
  }

  log(job: HeldJob, message: string): void {
    this.notes.log(job, message);
  }

  checkpoint(job: HeldJob): Checkpoint {
    return {
      load: () => loadCheckpoint(this.database, job),
      save: async (value, options = {}) => {
        checkOptionNames(options, ['transaction']);
        const json = checkpointJson(value, this.settings.maxDataBytes);
        await saveCheckpoint(sessionFor(this.database, options.transaction), job, json);
      },
    };
  }

  complete(job: HeldJob, transaction: Knex.Transaction, result: unknown): Promise<void> {
    return job.noteCompletion(this.completeIn(transaction, job, result));
  }

  /**
   * Whether a job that has called `complete` has had that committed. Only the database can say: it turns the
   * commit of a transaction with a failed statement into a rollback, and Knex reports success.
   */
  async hasCommitted(job: HeldJob): Promise<boolean> {
    const calls = await Promise.allSettled(job.completions!);
    if (calls.every(({ status }) => status === 'rejected')) return false;
    const onceClosed = async () => {
      const state = await this.completionStates.add(job);
      return state === 'open' ? undefined : state === 'ended';
    };
    // If it did commit after all, the fence makes the failure that follows change nothing.
    return untilUnlocked(onceClosed).catch(() => false);
  }

  requester(job: HeldJob): Requester {
    return {
      get signal() {
        return job.signal;
      },
      followsAlert: job.meta?.context?.includes(`"${ALERT_MARK}":`) ?? false,
      whileWaiting: (wait) => this.lendWhile(job, wait),
    };
  }

  private async completeIn(transaction: Knex.Transaction, job: HeldJob, result: unknown): Promise<void> {
    const session = new CallerTransaction(transaction, this.database);
    await job.notesWritten;
    await completeJob(session, job, storableResult(result, this.settings.maxDataBytes));
  }

  private async lendWhile<Result>(job: HeldJob, wait: () => Promise<Result>): Promise<Result> {
    try {
      if ((job.repliesAwaited += 1) === 1) {
        this.slots.lend(job);
        await markAwaitingReply(this.database, job, true);
        this.onRoomFreed(job.lane);
      }
      return await wait();
    } finally {
      if ((job.repliesAwaited -= 1) === 0) {
        // If this fails, a limit counts the job as waiting until it ends. That is no reason to lose the reply.
        await Promise.all([
          this.slots.reclaim(job),
          markAwaitingReply(this.database, job, false).catch(() => {}),
        ]);
      }
    }
  }
}
