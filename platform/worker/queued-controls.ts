import type { Knex } from 'knex';
import type { JobFiles } from '../contract/files.js';
import type { Checkpoint } from '../contract/plugin.js';
import { CallerTransaction, sessionFor } from '../database/caller-transaction.js';
import type { AtomicSession } from '../database/session.js';
import { untilUnlocked } from '../database/until-unlocked.js';
import type { RunControls } from '../execution/job-data.js';
import type { StepSettings } from '../execution/steps/step-host.js';
import { checkpointJson } from '../execution/storable.js';
import type { FileStore } from '../queue/files/file-store.js';
import type { JobMaker } from '../queue/job-maker.js';
import { ALERT_MARK } from '../queue/job-meta.js';
import { Batcher } from '../support/batcher.js';
import { checkOptionNames } from '../support/checks.js';
import type { Requester } from '../workflows/requests.js';
import { attemptFiles } from './attempt-files.js';
import type { HeldJob } from './held-job.js';
import { JobNotes } from './job-notes.js';
import type { Lane } from './lane.js';
import { completeJob, loadCheckpoint, markAwaitingReply, saveCheckpoint } from './long-jobs.js';
import { type AttemptState, attemptStates, fences } from './settle.js';
import type { Slots } from './slots.js';
import { StepWriter } from './step-writer.js';

/** What jobs write through. */
export interface ControlParts {
  readonly database: AtomicSession;
  readonly files: FileStore;
  /** For the jobs that steps invoke. */
  readonly makerFor: (followsAlert: boolean) => JobMaker;
}

const followsAlert = (job: HeldJob) => job.meta?.context?.includes(`"${ALERT_MARK}":`) ?? false;

/** What a job from the queue can do to itself while it runs. Every write is fenced by its attempt. */
export class QueuedControls implements RunControls<HeldJob> {
  private readonly database: AtomicSession;
  private readonly notes: JobNotes;
  private readonly stepWriter: StepWriter;
  private readonly states: Batcher<HeldJob, AttemptState>;

  constructor(
    private readonly parts: ControlParts,
    private readonly slots: Slots,
    private readonly settings: StepSettings & { readonly concurrency: number },
    private readonly onRoomFreed: (lane: Lane) => void,
  ) {
    const { database } = parts;
    this.database = database;
    this.notes = new JobNotes(database, settings);
    this.stepWriter = new StepWriter(database);
    this.states = new Batcher((jobs) => database.call(attemptStates, fences(jobs)), {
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
        await saveCheckpoint(
          sessionFor(this.database, options.transaction),
          job,
          job.settings?.maskJson(json) ?? json,
        );
      },
    };
  }

  files(job: HeldJob): JobFiles {
    return attemptFiles(this.database, this.parts.files, job);
  }

  steps(job: HeldJob) {
    return {
      store: this.stepWriter.storeFor(job, this.parts.makerFor(followsAlert(job))),
      settings: this.settings,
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
      const state = await this.states.add(job);
      return state === 'locked' ? undefined : state === 'ended';
    };
    // If it did commit after all, the fence makes the failure that follows change nothing.
    return untilUnlocked(onceClosed).catch(() => false);
  }

  requester(job: HeldJob): Requester {
    return {
      get signal() {
        return job.signal;
      },
      followsAlert: followsAlert(job),
      whileWaiting: (wait) => this.lendWhile(job, wait),
    };
  }

  private async completeIn(transaction: Knex.Transaction, job: HeldJob, result: unknown): Promise<void> {
    const session = new CallerTransaction(transaction, this.database);
    await job.notesWritten;
    await completeJob(session, job, job.storedResult(result, this.settings.maxDataBytes));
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
