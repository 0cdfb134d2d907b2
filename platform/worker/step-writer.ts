import { setTimeout as sleep } from 'node:timers/promises';
import type { Knex } from 'knex';
import { CallerTransaction } from '../database/caller-transaction.js';
import { isLockTimeout, isOutage } from '../database/database-errors.js';
import type { AtomicSession } from '../database/session.js';
import {
  type NewWait,
  type Receipt,
  type StepStore,
  type StepWrite,
  type StoredStep,
  type UndoWrite,
} from '../execution/steps/step-store.js';
import type { NewJobs } from '../queue/add-jobs.js';
import type { JobMaker } from '../queue/job-maker.js';
import { Batcher } from '../support/batcher.js';
import { StoreShapes } from '../workflows/steps/store-shapes.js';
import { shapesOf } from '../workflows/steps/wait-shapes.js';
import type { HeldJob } from './held-job.js';
import { holdAttempt } from './long-jobs.js';
import {
  beginInvocations,
  beginWaits,
  collectSteps,
  type Entry,
  type Mark,
  readCollected,
  type Reply,
  wakeToLinger,
  type WaitEntry,
  writeSteps,
  writeUndos,
} from './step-routines.js';

const MOST_BYTES = 4_000_000;
const ROW_BYTES = 2000;
/** Each job's steps may take many megabytes, so few are read together. */
const MOST_COLLECTED = 32;
const LONGEST_PAUSE_MS = 500;

type StepEntry = Entry<{ step: StepWrite | undefined; of: JobSteps }>;

/** The statements that the steps of all of a node's jobs share. */
export class StepWriter {
  readonly shapes: StoreShapes;
  readonly steps = new Batcher((entries: StepEntry[]) => this.writeSteps(entries), {
    max: MOST_BYTES,
    sizeOf: ({ step }) => ROW_BYTES + (step?.detail.length ?? 0),
  });
  readonly undos = new Batcher((entries: Entry<UndoWrite>[]) => writeUndos(this.database, entries), {
    max: MOST_BYTES,
    sizeOf: ({ error }) => ROW_BYTES + (error?.length ?? 0),
  });
  readonly waits = new Batcher((entries: WaitEntry[]) => beginWaits(this.database, entries), {
    max: MOST_BYTES,
    sizeOf: () => 4 * ROW_BYTES,
  });
  readonly invocations = new Batcher(
    (entries: (WaitEntry & { call: NewJobs })[]) => beginInvocations(this.database, entries),
    {
      max: MOST_BYTES,
      sizeOf: ({ call }) => 4 * ROW_BYTES + call.data[0]!.length,
    },
  );
  readonly collections = new Batcher(
    (entries: Entry<{ turn: number | null }>[]) => collectSteps(this.database, entries),
    {
      max: MOST_COLLECTED,
      sizeOf: () => 1,
    },
  );

  constructor(readonly database: AtomicSession) {
    this.shapes = new StoreShapes(database);
  }

  /** `maker` checks the jobs that this one invokes, and takes them through the middleware. */
  storeFor(job: HeldJob, maker: JobMaker): StepStore {
    return new JobSteps(this, job, maker);
  }

  private async writeSteps(entries: StepEntry[]): Promise<Reply[]> {
    const marks = entries.map(({ of }) => of.missingMark);
    const replies = await writeSteps(this.database, entries, marks);
    entries.forEach(({ of }, index) => {
      if (replies[index]!.fence !== 'locked') of.storedMark = marks[index] ?? of.storedMark;
    });
    return replies;
  }
}

/** The steps of one attempt at a job in the database. */
class JobSteps implements StepStore {
  storedMark: Mark | undefined;
  private neededMark: Mark = 'steps';

  constructor(
    private readonly writer: StepWriter,
    private readonly attempt: HeldJob,
    private readonly maker: JobMaker,
  ) {
    if (attempt.meta?.steps !== undefined) this.storedMark = attempt.meta.waits ? 'waits' : 'steps';
  }

  get missingMark(): Mark | null {
    return this.storedMark === 'waits' || this.storedMark === this.neededMark ? null : this.neededMark;
  }

  async collect(turn: number | null) {
    const { claimedSteps } = this.attempt;
    if (turn === null && claimedSteps)
      return readCollected(claimedSteps)[0] as Receipt & { steps: StoredStep[] };
    return this.repeat(() => this.writer.collections.add({ attempt: this.attempt, turn }), { steps: [] });
  }

  write(step: StepWrite | undefined) {
    if (step !== undefined && step.turn === undefined) this.neededMark = 'waits';
    return this.repeat(() => this.writer.steps.add({ attempt: this.attempt, step, of: this }), {});
  }

  /** Marking the job in its own transaction would keep its other steps from being stored until that ends. */
  async prepareForTransaction(): Promise<Receipt> {
    return this.storedMark ? { fence: 'held', now: 0 } : this.write(undefined);
  }

  async writeIn(transaction: Knex.Transaction, step: StepWrite): Promise<Receipt> {
    const session = new CallerTransaction(transaction, this.writer.database);
    await holdAttempt(session, this.attempt);
    return (await writeSteps(session, [{ attempt: this.attempt, step }], [null]))[0] as Receipt;
  }

  writeUndo(undo: UndoWrite) {
    return this.repeat(() => this.writer.undos.add({ attempt: this.attempt, ...undo }), {});
  }

  async begin(wait: NewWait) {
    const { attempt, writer } = this;
    if (wait.invocation) return this.invoke(wait, wait.invocation);
    const shaped = wait.asked?.wanted?.flatMap(shapesOf) ?? [];
    const write = async () => {
      for (const { shape } of shaped)
        await writer.shapes.cover(attempt.tenant, attempt.served.loaded.no, attempt.id, shape);
      return writer.waits.add({ attempt, wait, shaped });
    };
    return this.repeat(write, { wakeAt: 0 });
  }

  secretFieldsOf(job: unknown): readonly string[] {
    return this.maker.registry.secretFieldsOf(job);
  }

  linger(ms: number): void {
    this.wake(ms);
  }

  cutOff(): void {
    this.wake(null);
  }

  private wake(ms: number | null): void {
    const { tenant, id } = this.attempt;
    this.writer.database.call(wakeToLinger, { tenant, id, ms }).catch((error: unknown) => {
      if (isOutage(error) || isLockTimeout(error)) setTimeout(() => this.wake(ms), LONGEST_PAUSE_MS).unref();
    });
  }

  private async invoke(wait: NewWait, { job, data, options }: NonNullable<NewWait['invocation']>) {
    const { attempt, writer } = this;
    let receipt!: Receipt & { wakeAt: number };
    const store = async (call: NewJobs) => {
      const entry = { attempt, wait, call };
      // A key can be held by somebody's open transaction, which must not hold up the jobs that share a statement.
      const write = async () =>
        call.meta?.key === undefined
          ? writer.invocations.add(entry)
          : (await beginInvocations(writer.database, [entry]))[0]!;
      const { child, ...rest } = await this.repeat(write, { wakeAt: 0, child: undefined });
      receipt = rest;
      return child === undefined ? [] : [child];
    };
    await this.maker.one(attempt.tenantId, job, data, options, { store });
    return receipt;
  }

  /** `whenOver` completes the receipt for a run that has ended meanwhile. */
  private async repeat<Answer extends Reply>(
    write: () => Promise<Answer>,
    whenOver: Omit<Answer, keyof Reply>,
  ): Promise<Receipt & Omit<Answer, keyof Reply>> {
    for (let pauseMs = 2; !this.attempt.isOver; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
      try {
        const reply = await write();
        if (reply.fence !== 'locked') return reply as Answer & Receipt;
      } catch (error) {
        if (!isOutage(error) && !isLockTimeout(error)) throw error;
      }
      await sleep(pauseMs);
    }
    return { fence: 'lost', now: 0, ...whenOver };
  }
}
