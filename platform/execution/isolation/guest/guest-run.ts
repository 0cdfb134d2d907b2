import { AsyncLocalStorage } from 'node:async_hooks';
import { StoreJobsError } from '../../../contract/errors.js';
import type { IJob, RetryPolicy } from '../../../contract/plugin.js';
import { badOption } from '../../../support/checks.js';
import { retryDelayMs } from '../../backoff.js';
import { Interruption } from '../../interruption.js';
import { checkProgress, MOST_LINES_PER_ATTEMPT, storableResult } from '../../storable.js';
import { type CrossingError, describeForHost } from '../crossing-errors.js';
import { Link, type LinkMessage } from '../link.js';
import { type LoadOrder, machineTime, type RunOrder } from '../protocol.js';
import { tell } from './turns.js';

/** Each takes memory on the node, which no limit of the guest's counts. Steps are counted apart from other calls. */
const MOST_CALLS_UNDER_WAY = 10_000;
const PROGRESS_EVERY_MS = 20;
const LONGEST_NOTE = 100_000;

/** It names no run, because a socket that the work opens would keep that from being collected. */
const enclosingWork = new AsyncLocalStorage<{ ticket: number; no: number }>();

/** One attempt, inside the guest. It reaches the node only until it is over. */
export class GuestRun extends Interruption {
  private isOver = false;
  private hasCodeEnded = false;
  /** The node then says when the run is over. */
  private hasSteps = false;
  private readonly underWay = { steps: 0, calls: 0 };
  private ownLink: Link | undefined = undefined;
  private lines = 0;
  private unsentProgress: ReturnType<typeof checkProgress> | undefined = undefined;
  private progressSentAt = -Infinity;

  constructor(
    readonly ticket: number,
    readonly order: RunOrder,
    readonly plugin: IJob,
    readonly source: LoadOrder,
    private readonly forget: (ticket: number) => void,
  ) {
    super();
  }

  get link(): Link {
    return (this.ownLink ??= new Link({
      isListening: () => !this.isOver,
      post: (message) => this.post(message),
      serve() {},
      describeError: describeForHost,
    }));
  }

  /** Calls a member of the job's real `JobData`, on the node. */
  async call(path: readonly string[], args: readonly unknown[]): Promise<unknown> {
    if (this.isOver) return this.callTooLate(path);
    const counter = path[0] === 'step' ? 'steps' : 'calls';
    if (this.underWay[counter] >= MOST_CALLS_UNDER_WAY) {
      const message = `An isolated job can have ${MOST_CALLS_UNDER_WAY} calls under way. Await some before making more.`;
      throw new StoreJobsError('rate_limited', message);
    }
    this.underWay[counter] += 1;
    try {
      return await this.link.call(path, args);
    } finally {
      this.underWay[counter] -= 1;
      this.forgetIfDone();
    }
  }

  /** Runs a step's work, so that the node knows which calls come from it. */
  inWork<Result>(no: number, work: () => Result): Result {
    return enclosingWork.run({ ticket: this.ticket, no }, work);
  }

  /** A result as the node would store it. */
  toJson(result: unknown): string {
    return result === undefined ? '' : storableResult(result, this.source.maxDataBytes);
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

  codeEnded(): void {
    this.hasCodeEnded = true;
    this.sendProgress();
    if (!this.hasSteps) this.end();
  }

  end(): void {
    this.isOver = true;
    this.forgetIfDone();
  }

  /** A parked job still gets the answers to its other calls, which show whether it had more to do. */
  private forgetIfDone(): void {
    if (this.isOver && (this.hasCodeEnded || this.underWay.calls === 0)) this.forget(this.ticket);
  }

  private post(message: LinkMessage): void {
    if (this.isOver) return;
    const work = enclosingWork.getStore();
    this.sendProgress();
    tell(['link', this.ticket, work?.ticket === this.ticket ? work.no : 0, message]);
    if (message[0] === 'call' && typeof message[2] === 'object' && message[2][0] === 'step')
      this.hasSteps = true;
  }

  /** A parked job's `catch` must see nothing. The node runs it again, with more time to get this far. */
  private callTooLate(path: readonly string[]): Promise<never> {
    if (!this.hasCodeEnded) return new Promise(() => tell(['late', this.ticket]));
    const message = `The job has ended, so it can no longer call ${path.join('.')}. Await the call in "execute".`;
    return Promise.reject(new StoreJobsError('job_lost', message));
  }

  private sendProgress(): void {
    if (this.unsentProgress === undefined || this.isOver) return;
    const { done, total, message } = this.unsentProgress;
    this.unsentProgress = undefined;
    this.progressSentAt = machineTime();
    tell(['progress', this.ticket, done, total, message?.slice(0, LONGEST_NOTE) ?? null]);
  }
}
