import type { Dictionary } from '../contract/dictionary.js';
import { finalError, StoreJobsError } from '../contract/errors.js';
import type { IntegrationSettings } from '../contract/integration.js';
import type { Steps } from '../contract/steps.js';
import { notInstalled } from '../plugins/installations.js';
import type { LoadedType } from '../plugins/registry.js';
import type { Renewal } from '../plugins/renew-settings.js';
import type { JobMeta } from '../queue/job-meta.js';
import { decodeData } from '../queue/large-data.js';
import { badOption } from '../support/checks.js';
import { Secrets } from '../support/secrets.js';
import { Interruption } from './interruption.js';
import {
  describeRun,
  execute,
  type JobSurroundings,
  LazyJobData,
  type Run,
  type RunControls,
  throughMiddleware,
} from './job-data.js';
import type { Outcome } from './outcome.js';
import { RunSettings } from './run-settings.js';
import type { WorkEnding } from './steps/step-attempt.js';
import { stepCalls } from './steps/step-calls.js';
import type { StepHost, SteppedJob } from './steps/step-host.js';
import { StepRun } from './steps/step-run.js';
import { UndoRun } from './steps/undo-run.js';
import { storableResult } from './storable.js';
import { outdatedVersion, upgradeData } from './upgrade-data.js';
import type { Verdict } from './verdict.js';

/** A loaded job type, with what other versions of its plugin have left in the database. */
export class RunnableType {
  /** Its jobs with lower ids may have been stored under another `dataSchema`. */
  checkBelow = 0;
  /** Every field that any version has called secret. */
  secretFields: readonly string[];

  constructor(readonly loaded: LoadedType) {
    this.secretFields = loaded.secretFields;
  }
}

interface Started<Job extends Run> {
  readonly jobData: LazyJobData<Job>;
  readonly surroundings: JobSurroundings;
  readonly controls: RunControls<Job> | undefined;
}

/** One attempt at a stored job. */
export class QueuedRun extends Interruption implements Run, SteppedJob {
  /** Its calls of `complete`. Once it has made one, only a commit makes it succeed. */
  completions: Promise<void>[] | undefined = undefined;
  /** Set if its steps have ended it, as by parking it. That stands whatever its code or the middleware do. */
  leftWith: Outcome | undefined = undefined;
  isOver = false;
  isExcused = false;
  verdict: Verdict | undefined = undefined;
  catchUp: (() => Promise<void>) | undefined = undefined;
  /** Made when the job first asks for `step`. */
  stepRun: StepRun | undefined = undefined;
  /** The store's settings for its integration. */
  settings: RunSettings | undefined = undefined;
  private ownSteps: Steps | undefined = undefined;
  private ownSecrets: Secrets | undefined = undefined;
  private started: Started<this> | undefined = undefined;
  private resolve: ((value: unknown) => void) | undefined = undefined;
  private reject: ((error: unknown) => void) | undefined = undefined;
  private onOver: (() => void)[] | undefined = undefined;

  /** Large data comes as the text that was stored, and is decoded when it is first needed. */
  constructor(
    readonly served: RunnableType,
    readonly tenantId: string,
    readonly id: number,
    readonly attempt: number,
    readonly runAt: number,
    private stored: Dictionary | string,
    readonly meta: JobMeta | undefined,
  ) {
    super();
  }

  get data(): Dictionary {
    return typeof this.stored === 'string' ? (this.stored = decodeData(this.stored)) : this.stored;
  }

  /** The values that must not show in what is stored about it. They are as its data had them when first asked for. */
  get secrets(): Secrets {
    if (this.ownSecrets) return this.ownSecrets;
    const ofType = this.served.secretFields;
    const ofEvent = this.meta?.secretFields;
    const ofData = Secrets.of(this.data, ofEvent ? [...ofType, ...ofEvent] : ofType);
    return (this.ownSecrets = this.settings ? this.settings.secrets.and(ofData) : ofData);
  }

  async renewSettings(renew: Renewal['renew']): Promise<IntegrationSettings> {
    const { integration, name } = this.served.loaded;
    if (typeof renew !== 'function')
      throw badOption('renew', 'a function that gives the changes', typeof renew);
    if (!integration) {
      throw new StoreJobsError(
        'invalid_option',
        `"${name}" has no integration, and so no settings to renew.`,
      );
    }
    const values = await this.started!.surroundings.renewSettings({
      tenantId: this.tenantId,
      integration,
      stale: this.settings!.values,
      renew: (current) => renew(this.adopt(current)),
      abortReason: () => this.abortReason,
    });
    return this.adopt(values);
  }

  /** What it has returned, as it is stored. */
  storedResult(result: unknown, maxBytes: number): string {
    const json = storableResult(result, maxBytes);
    return this.settings ? this.settings.maskResult(json) : json;
  }

  /** From now on, these are masked too. */
  addSecrets(secrets: Secrets): void {
    this.ownSecrets = this.secrets.and(secrets);
  }

  noteCompletion(call: Promise<void>): Promise<void> {
    (this.completions ??= []).push(call);
    return call;
  }

  /** Resolves to what the job returns, or rejects with what it throws. */
  start(surroundings: JobSurroundings, controls: RunControls<this> | undefined): Promise<unknown> {
    try {
      const { integration } = this.served.loaded;
      if (integration && (!this.settings || (this.settings.isOnlyForUndos && !this.meta?.undoing)))
        throw notInstalled(this.tenantId, integration);
      // Taken before the job runs, because it may change or delete fields of its data.
      this.ownSecrets = this.secrets;
      const fromVersion = outdatedVersion(this.served.loaded, this.meta);
      if (fromVersion !== undefined) return this.startUpgraded(fromVersion, surroundings, controls);
      this.checkData();
      return this.startChecked(surroundings, controls);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  get steps(): Steps | undefined {
    const run = this.openSteps();
    return run && (this.ownSteps ??= stepCalls(run));
  }

  follow(work: () => unknown): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
      // Reading a job's steps begins at once, and one that is being undone may never ask for them.
      if (this.meta?.steps !== undefined) this.openSteps();
      try {
        Promise.resolve(work()).then(
          (value) => this.executed({ value }),
          (error: unknown) => this.executed({ error }),
        );
      } catch (error) {
        this.executed({ error });
      }
    });
  }

  whenOver(callback: () => void): void {
    if (this.isOver) callback();
    else (this.onOver ??= []).push(callback);
  }

  /** The run is over, although its code may go on, or wait for ever. */
  finish(): void {
    if (this.isOver) return;
    this.isOver = true;
    this.stepRun?.close();
    if (this.onOver) for (const callback of this.onOver) callback();
  }

  override abort(reason: StoreJobsError): void {
    super.abort(reason);
    this.stepRun?.aborted(this.abortReason!);
  }

  private adopt(values: IntegrationSettings): IntegrationSettings {
    this.settings = new RunSettings(values, this.settings!.secretFields, this.settings);
    this.addSecrets(this.settings.secrets);
    return values;
  }

  private startChecked(surroundings: JobSurroundings, controls: RunControls<this> | undefined) {
    const jobData = new LazyJobData(this.data, this.tenantId, this, surroundings, controls);
    this.started = { jobData, surroundings, controls };
    return execute(this.served.loaded, jobData, surroundings);
  }

  private async startUpgraded(
    from: number,
    surroundings: JobSurroundings,
    controls: RunControls<this> | undefined,
  ) {
    const before = new LazyJobData(this.data, this.tenantId, this, surroundings, controls);
    this.stored = await upgradeData(this.served.loaded, before, from);
    if (this.abortReason) throw this.abortReason;
    this.addSecrets(Secrets.of(this.data, this.served.secretFields));
    return this.startChecked(surroundings, controls);
  }

  private executed(ending: WorkEnding): void {
    if (this.stepRun) this.stepRun.executed(ending);
    else this.end(ending);
  }

  private end(how: Parameters<StepHost['end']>[0]): void {
    if (this.isOver) return;
    if ('outcome' in how) this.leftWith = how.outcome;
    this.finish();
    if ('error' in how) this.reject?.(how.error);
    else this.resolve?.('value' in how ? how.value : undefined);
  }

  private openSteps(): StepRun | undefined {
    const { jobData, surroundings, controls } = this.started!;
    if (this.stepRun || !controls?.steps) return this.stepRun;
    const middleware = surroundings.middleware.filter((each) => each.step !== undefined);
    const { store, settings } = controls.steps(this);
    const host: StepHost = {
      store,
      settings,
      job: this,
      end: (how) => this.end(how),
      through: ({ id, attempt }, work) => {
        if (middleware.length === 0) return work();
        const run = {
          ...describeRun(this.served.loaded, jobData),
          step: id.name,
          attempt,
          isUndo: id.isUndo,
        };
        return throughMiddleware(middleware, (each, next) => each.step!(run, next), work);
      },
    };
    return (this.stepRun = this.meta?.undoing ? new UndoRun(host) : new StepRun(host));
  }

  /**
   * Most data was checked against this very schema when it was stored, and is not checked again. A publisher
   * answers to no subscriber's schema, and a schedule's data can be of any age.
   */
  private checkData(): void {
    const { name, dataProblem } = this.served.loaded;
    if (dataProblem === undefined) return;
    const isEvent = this.meta?.event !== undefined;
    const isChecked = this.id >= this.served.checkBelow && !isEvent && this.meta?.schedule === undefined;
    const problem = isChecked ? undefined : dataProblem(this.data);
    if (problem === undefined) return;
    const message = isEvent
      ? `The event's data is not valid for "${name}": ${problem}.`
      : `The job was stored under another dataSchema, and its data is not valid for this version of "${name}": ${problem}.`;
    throw finalError('invalid_data', message);
  }
}
