import type { Dictionary } from '../contract/dictionary.js';
import { StoreJobsError } from '../contract/errors.js';
import type { LoadedType } from '../plugins/registry.js';
import type { JobMeta } from '../queue/job-meta.js';
import { decodeData } from '../queue/large-data.js';
import { Secrets } from '../support/secrets.js';
import { Interruption } from './interruption.js';
import { execute, type JobSurroundings, LazyJobData, type Run, type RunControls } from './job-data.js';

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

/** One attempt at a stored job. */
export class QueuedRun extends Interruption implements Run {
  /** Its calls of `complete`. Once it has made one, only a commit makes it succeed. */
  completions: Promise<void>[] | undefined = undefined;
  private ownSecrets: Secrets | undefined = undefined;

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
    const ofType = this.served.secretFields;
    const ofEvent = this.meta?.secretFields;
    return (this.ownSecrets ??= Secrets.of(this.data, ofEvent ? [...ofType, ...ofEvent] : ofType));
  }

  noteCompletion(call: Promise<void>): Promise<void> {
    (this.completions ??= []).push(call);
    return call;
  }

  /** Resolves to what the job returns, or rejects with what it throws. */
  start(surroundings: JobSurroundings, controls: RunControls<this> | undefined): Promise<unknown> {
    try {
      this.checkData();
      return execute(
        this.served.loaded,
        new LazyJobData(this.data, this.tenantId, this, surroundings, controls),
        surroundings,
      );
    } catch (error) {
      return Promise.reject(error);
    }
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
    throw Object.assign(new StoreJobsError('invalid_data', message), { retryable: false });
  }
}
