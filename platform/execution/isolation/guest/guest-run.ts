import { StoreJobsError } from '../../../contract/errors.js';
import type { IJob, RetryPolicy } from '../../../contract/plugin.js';
import { badOption } from '../../../support/checks.js';
import { retryDelayMs } from '../../backoff.js';
import { Interruption } from '../../interruption.js';
import { checkProgress, MOST_LINES_PER_ATTEMPT } from '../../storable.js';
import { type CrossingError, describeForHost } from '../crossing-errors.js';
import { Link } from '../link.js';
import { machineTime, type RunOrder } from '../protocol.js';
import { tell } from './turns.js';

/** Each takes memory on the node, which no limit of the guest's counts. */
const MOST_CALLS_UNDER_WAY = 10_000;
const PROGRESS_EVERY_MS = 20;
const LONGEST_NOTE = 100_000;

/** One attempt, inside the guest. It reaches the node only until it is over. */
export class GuestRun extends Interruption {
  isOver = false;
  private ownLink: Link | undefined = undefined;
  private lines = 0;
  private unsentProgress: ReturnType<typeof checkProgress> | undefined = undefined;
  private progressSentAt = -Infinity;

  constructor(
    readonly ticket: number,
    readonly order: RunOrder,
    readonly plugin: IJob,
  ) {
    super();
  }

  get link(): Link {
    return (this.ownLink ??= new Link({
      post: (message) => this.isOver || tell(['link', this.ticket, message]),
      serve() {},
      describeError: describeForHost,
    }));
  }

  /** Calls a member of the job's real `JobData`, on the node. */
  call(path: readonly string[], args: readonly unknown[]): Promise<unknown> {
    if (this.isOver) {
      const message = `The job has ended, so it can no longer call ${path.join('.')}. Await the call in "execute".`;
      return Promise.reject(new StoreJobsError('job_lost', message));
    }
    if (this.link.callsUnderWay >= MOST_CALLS_UNDER_WAY) {
      const message = `An isolated job can have ${MOST_CALLS_UNDER_WAY} calls under way. Await some before making more.`;
      return Promise.reject(new StoreJobsError('rate_limited', message));
    }
    return this.link.call(path, args);
  }

  /** Reports that come in quick succession replace each other. */
  progress(done: number, total: number, message: string | undefined): void {
    const isWaiting = this.unsentProgress !== undefined;
    this.unsentProgress = checkProgress(done, total, message);
    if (machineTime() - this.progressSentAt >= PROGRESS_EVERY_MS) this.sendProgress();
    else if (!isWaiting) setTimeout(() => this.sendProgress(), PROGRESS_EVERY_MS);
  }

  log(message: string): void {
    if (typeof message !== 'string') throw badOption('message', 'a string', message);
    // One line too many makes the node say that no more are kept.
    if (this.isOver || this.lines++ > MOST_LINES_PER_ATTEMPT) return;
    tell(['log', this.ticket, message.slice(0, LONGEST_NOTE)]);
  }

  /** What was thrown, with the wait that the policy's function asks for, since the node cannot call that. */
  describeFailure(thrown: unknown, policy: RetryPolicy | undefined, attempt: number): CrossingError {
    const described = this.link.describe(thrown);
    if (typeof policy?.delayMs !== 'function') return described;
    return { ...described, retryDelayMs: retryDelayMs(policy.delayMs, attempt, thrown) };
  }

  end(): void {
    this.sendProgress();
    this.isOver = true;
  }

  private sendProgress(): void {
    if (this.unsentProgress === undefined || this.isOver) return;
    const { done, total, message } = this.unsentProgress;
    this.unsentProgress = undefined;
    this.progressSentAt = machineTime();
    tell(['progress', this.ticket, done, total, message?.slice(0, LONGEST_NOTE) ?? null]);
  }
}
