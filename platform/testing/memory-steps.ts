import type { Knex } from 'knex';
import type { Dictionary } from '../contract/dictionary.js';
import { StoreJobsError } from '../contract/errors.js';
import type { JobStep } from '../contract/steps.js';
import { abortReasons } from '../execution/interruption.js';
import type { QueuedRun } from '../execution/queued-run.js';
import {
  LONGEST_WAIT_MS,
  type NewWait,
  type Receipt,
  type StepStore,
  type StepWrite,
  type StoredStep,
  type UndoWrite,
} from '../execution/steps/step-store.js';
import { storableError, storableResult } from '../execution/storable.js';
import { type Asked, stepFrom, type StepRow } from '../queue/job-steps.js';
import type { StoredError } from '../queue/stored-error.js';
import { show } from '../support/text.js';
import type { RecordingServices } from './recording-services.js';
import { onRollback } from './run-record.js';
import { scriptedDecision, type ScriptedEvent, type StepScript } from './step-script.js';

type Row = { -readonly [Name in keyof StoredStep]: StoredStep[Name] } & Pick<
  StepRow,
  'startedAt' | 'endedAt' | 'undoEndedAt' | 'child'
> & {
    asked: Asked | null;
    beganAfter: number;
  };

/** How and when a wait is going to end. */
type Answer = { at: number; event?: ScriptedEvent } & Partial<
  Pick<Row, 'state' | 'result' | 'error' | 'data'>
>;

/** How long a job that nothing would wake is given to go on by itself, in real time. */
const LATE_CODE_MS = 100;

const EMPTY = {
  turn: null,
  round: 0,
  result: null,
  error: null,
  wakeAt: null,
  undo: null,
  undoAttempts: null,
  data: null,
};

/** A job's steps in memory, with a clock of their own and a script in place of the world. It does what the SQL of steps does. */
export class MemorySteps implements StepStore {
  /** The run that is using it. */
  job!: QueuedRun;
  private readonly rows = new Map<string, Row>();
  /** The answers of approvals and invoked jobs, which are known as soon as they begin. */
  private readonly answers = new Map<string, Answer>();
  private collectedAt = performance.now();
  private onLinger: (() => void) | undefined;

  constructor(
    public now: number,
    private readonly script: StepScript,
    private readonly events: ScriptedEvent[],
    private readonly recording: RecordingServices,
    private readonly maxDataBytes: number,
  ) {}

  get isEmpty(): boolean {
    return this.rows.size === 0;
  }

  get hasUndos(): boolean {
    return [...this.rows.values()].some(({ undo }) => undo === 'pending');
  }

  /** The names of the steps whose outcomes the job has been given. */
  get finished(): string[] {
    return [...this.rows.values()]
      .filter(({ turn, name }) => turn !== null && name !== '')
      .map(({ name }) => name);
  }

  list(): JobStep[] {
    const rows = [...this.rows.values()].filter(({ kind }) => kind !== 'linger').sort((a, b) => a.no - b.no);
    return rows.map((row) => stepFrom({ ...row, error: row.error?.message ?? null } as StepRow, false));
  }

  /** Moves the clock to when a parked job wakes. False if nothing but the longest wait would wake it. */
  async wake(wakeAt: number): Promise<boolean> {
    const waits = this.waits().map((row) => ({ row, answer: this.answerTo(row) }));
    const at = Math.min(wakeAt, ...waits.map(({ answer }) => answer.at));
    const isUnanswered = ({ row, answer }: (typeof waits)[number]) =>
      answer.state === 'timedOut' && answer.at === at && at === row.startedAt + LONGEST_WAIT_MS;
    if (waits.some(isUnanswered)) return this.rows.get('')?.turn === null || this.goesOn();
    this.now = Math.max(this.now, at);
    return true;
  }

  /** Cancels the steps that the job leaves unfinished. */
  close(): void {
    for (const row of this.rows.values()) {
      if (['running', 'waiting', 'retrying'].includes(row.state))
        Object.assign(row, { state: 'cancelled', endedAt: this.now });
    }
  }

  async collect(given: number | null) {
    // The clock leaps while the job is parked. While work is under way it keeps real time, so that a sleep can beat the work.
    if (this.job.stepRun?.attempts.size) this.now += Math.floor(performance.now() - this.collectedAt);
    this.collectedAt = performance.now();
    const turn = given ?? Math.max(0, ...[...this.rows.values()].map((row) => row.turn ?? 0)) + 1;
    const linger = this.rows.get('');
    if (linger) linger.turn ??= turn;
    for (const row of this.waits()) {
      const { at, event, ...answer } = this.answerTo(row);
      if (at > this.now) continue;
      if (event) this.events.splice(this.events.indexOf(event), 1);
      Object.assign(row, { state: 'succeeded', endedAt: at, turn }, answer);
    }
    const rows = [...this.rows.values()].filter((row) => given === null || row.turn === turn);
    const steps = rows.sort(
      (a, b) => (a.turn ?? Infinity) - (b.turn ?? Infinity) || a.endedAt! - b.endedAt! || a.no - b.no,
    );
    return { ...this.receipt(), steps };
  }

  async write({ name, no, state, attempts, detail, turn, delayMs, isUndoable }: StepWrite): Promise<Receipt> {
    const before = this.rows.get(name);
    this.put(
      { name, no, kind: 'run', state, attempts },
      {
        startedAt: before?.startedAt ?? this.now,
        endedAt: turn === undefined ? null : this.now,
        turn: turn ?? null,
        wakeAt: delayMs === undefined ? null : this.now + delayMs,
        undo: isUndoable ? 'pending' : null,
        result: (state === 'succeeded' && detail) || null,
        error: state === 'succeeded' || detail === '' ? null : (JSON.parse(detail) as StoredError),
      },
    );
    if (turn !== undefined && this.script.replay) this.job.abort(abortReasons.stopping());
    return this.receipt();
  }

  async prepareForTransaction(): Promise<Receipt> {
    return this.receipt();
  }

  async writeIn(transaction: Knex.Transaction, step: StepWrite): Promise<Receipt> {
    // Like the real statement, this is refused in a transaction in which one has failed.
    await transaction.raw('SELECT 1');
    const before = this.rows.get(step.name);
    const receipt = await this.write(step);
    const written = this.rows.get(step.name);
    onRollback(transaction, () => {
      if (this.rows.get(step.name) !== written) return;
      if (before) this.rows.set(step.name, before);
      else this.rows.delete(step.name);
    });
    return receipt;
  }

  async writeUndo({ name, undo, attempts, delayMs, error }: UndoWrite): Promise<Receipt> {
    Object.assign(this.rows.get(name)!, {
      undo,
      undoAttempts: attempts,
      error: error === undefined ? null : (JSON.parse(error) as StoredError),
      wakeAt: delayMs === undefined ? null : this.now + delayMs,
      undoEndedAt: undo === 'pending' ? null : this.now,
    });
    return this.receipt();
  }

  async begin({ name, no, kind, beganAfter, asked, delay = 0, until, invocation }: NewWait) {
    const wakeAt = until ?? this.now + delay;
    const child = invocation ? await this.invoke(name, invocation) : null;
    const decision = kind === 'approval' ? scriptedDecision(this.script, name) : undefined;
    if (decision) this.answers.set(name, { at: this.now + decision.afterMs, result: decision.json });
    if (wakeAt <= this.now + LONGEST_WAIT_MS) {
      this.put(
        { name, no, kind, state: 'waiting', attempts: 1 },
        { wakeAt, beganAfter, asked: asked ?? null, child },
      );
    }
    return {
      ...this.receipt(),
      ...(name === this.script.cancelAt && { fence: 'cancelled' as const }),
      wakeAt,
    };
  }

  secretFieldsOf(job: unknown): readonly string[] {
    return this.recording.typeOf(job).secretFields;
  }

  linger(ms: number): void {
    this.put({ name: '', no: 0, kind: 'linger', state: 'succeeded', attempts: 0 }, { result: `${ms}` });
    this.onLinger?.();
  }

  /** Whether the parked job's code turns out to have been busy with something that is no step. */
  private goesOn(): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, LATE_CODE_MS, false);
      this.onLinger = () => {
        clearTimeout(timer);
        resolve(true);
      };
    });
  }

  private receipt(): Receipt {
    return { fence: 'held', now: this.now };
  }

  private put(step: Pick<Row, 'name' | 'no' | 'kind' | 'state' | 'attempts'>, more: Partial<Row>): void {
    const times = { startedAt: this.now, endedAt: null, undoEndedAt: null };
    this.rows.set(step.name, {
      ...EMPTY,
      ...times,
      child: null,
      asked: null,
      beganAfter: 0,
      ...step,
      ...more,
    });
  }

  /** In the order in which they get events. */
  private waits(): Row[] {
    const open = [...this.rows.values()].filter(({ state }) => state === 'waiting');
    return open.sort((a, b) => b.beganAfter - a.beganAfter || a.no - b.no);
  }

  private answerTo({ name, kind, asked, startedAt, wakeAt }: Row): Answer {
    if (kind === 'sleep') return { at: Math.max(wakeAt!, startedAt) };
    const event = this.events.find((each) => asked?.wanted?.some((wanted) => each.answers(wanted)));
    const answer = event
      ? { at: Math.max(event.at, startedAt), event, result: JSON.stringify(event.meta), data: event.data }
      : this.answers.get(name);
    return answer && answer.at <= wakeAt! ? answer : { at: wakeAt!, state: 'timedOut' };
  }

  private async invoke(
    name: string,
    { job, data, options }: NonNullable<NewWait['invocation']>,
  ): Promise<string> {
    const { invoked = {} } = this.script;
    const id = await this.recording.jobs().schedule(job as string, data as Dictionary, options);
    if (!Object.hasOwn(invoked, name)) {
      const way = `Pass { invoked: { ${show(name)}: (data) => … } }, or use a test platform.`;
      throw (this.recording.unanswered ??= new StoreJobsError(
        'needs_database',
        `The step ${show(name)} invokes a job, which runJob cannot run. ${way}`,
      ));
    }
    try {
      const result = storableResult(await invoked[name]!(data as Dictionary), this.maxDataBytes);
      this.answers.set(name, { at: this.now, result: result || null });
    } catch (error) {
      this.answers.set(name, { at: this.now, state: 'failed', error: storableError(error) });
    }
    return id;
  }
}
