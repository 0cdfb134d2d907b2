import { checkSchedule } from '../calendar/check-schedule.js';
import { StoreJobsError } from '../contract/errors.js';
import { JobContext } from '../contract/job-context.js';
import type { IJob, IRecurringJobPlugin } from '../contract/plugin.js';
import type { Session } from '../database/session.js';
import { isUuid, show } from '../support/text.js';
import { writeOnlyFields } from './check-integration.js';
import { dataVersionProblem, isRecurring } from './check-plugin.js';
import { compileDataSchema } from './data-schema.js';
import { jobTypeIdOf } from './find-plugins.js';
import { describeIntegration, numberIntegrations } from './integrations.js';
import { findType, type Recurrence, registerTypes, type StoredType } from './job-types.js';
import { storedRights } from './merchant-rights.js';

/** How long a description read from the database is trusted: another process may deploy a new one. */
const STORED_TYPE_TTL_MS = 10_000;

/** A job type that can be scheduled from this process. */
export interface JobType extends StoredType {
  /** Says what is wrong with some data by the type's own schema. */
  readonly dataProblem: ((data: unknown) => string | undefined) | undefined;
}

/** A job type whose plugin this process has loaded, and so can run. */
export interface LoadedType extends JobType {
  readonly plugin: IJob;
}

/** Whether a type's jobs run on web nodes instead of going through the queue. */
export function runsInProcess(type: Pick<StoredType, 'recurring'>): boolean {
  return type.recurring?.context === JobContext.InProcess;
}

function recurrenceOf(plugin: IRecurringJobPlugin): Recurrence {
  const context = plugin.supportedContext;
  return {
    schedule: checkSchedule(plugin.defaultSchedule),
    context,
    scope: plugin.scope ?? (context === JobContext.Service ? 'tenant' : 'platform'),
    editable: plugin.editable ?? true,
    minIntervalMs: plugin.minIntervalMs ?? 0,
    missedRuns: plugin.missedRuns ?? 'once',
  };
}

function withDataCheck(type: StoredType): JobType {
  return { ...type, dataProblem: type.dataSchema ? compileDataSchema(type.dataSchema) : undefined };
}

function descriptionOf(plugin: IJob, integrationNo: number): Omit<StoredType, 'no'> {
  return {
    id: plugin.jobTypeId.toLowerCase(),
    name: plugin.name,
    description: plugin.description ?? '',
    dataSchema: plugin.dataSchema ?? null,
    dataVersion: plugin.dataVersion ?? 1,
    files: plugin.files ?? null,
    secretFields: [...new Set([...(plugin.secretFields ?? []), ...writeOnlyFields(plugin.dataSchema)])],
    lookupFields: [...new Set(plugin.lookupFields)],
    merchantsMay: storedRights(plugin.merchantsMay),
    recurring: isRecurring(plugin) ? recurrenceOf(plugin) : null,
    minIntervalMs: plugin.minIntervalMs ?? null,
    limits: Object.values(plugin.limits ?? {}).some(Boolean) ? plugin.limits! : null,
    integration: plugin.integration ? describeIntegration(plugin.integration, integrationNo) : null,
  };
}

/** What a caller's class or object says of the data that it is given. A bare type ID says nothing. */
type DataShape = Pick<JobType, 'dataVersion' | 'dataProblem'>;

function dataShapeOf(ref: object): DataShape | undefined {
  const job = typeof ref === 'function' ? new (ref as new () => object)() : ref;
  const { execute, dataVersion = 1, dataSchema } = job as Partial<IJob>;
  if (execute === undefined || dataVersionProblem(dataVersion) !== undefined) return undefined;
  let check: JobType['dataProblem'];
  return {
    dataVersion,
    dataProblem: dataSchema && ((data) => (check ??= compileDataSchema(dataSchema))(data)),
  };
}

/** A checked plugin as the job type with this number. */
export function loadedType(plugin: IJob, no: number, integrationNo = 0): LoadedType {
  return { ...withDataCheck({ ...descriptionOf(plugin, integrationNo), no }), plugin };
}

/** Finds job types: those loaded here, and those that other processes have registered. */
export class Registry {
  private readonly loadedById: ReadonlyMap<string, LoadedType>;
  private readonly stored = new Map<string, { type: JobType; readAt: number }>();
  private readonly ids = new WeakMap<object, string | undefined>();
  private readonly shapes = new WeakMap<object, DataShape | undefined>();

  private constructor(readonly loaded: readonly LoadedType[]) {
    this.loadedById = new Map(loaded.map((type) => [type.id, type]));
  }

  /** Stores the plugins' descriptions, so that every process can schedule and show their jobs. */
  static async register(session: Session, plugins: readonly IJob[]): Promise<Registry> {
    const integrations = await numberIntegrations(
      session,
      plugins.flatMap((plugin) => plugin.integration ?? []),
    );
    const integrationNo = ({ integration }: IJob) => (integration ? integrations.get(integration.id)! : 0);
    const descriptions = plugins.map((plugin) => descriptionOf(plugin, integrationNo(plugin)));
    const numbers = await registerTypes(session, descriptions);
    return new Registry(
      plugins.map((plugin, index) => loadedType(plugin, numbers[index]!, integrationNo(plugin))),
    );
  }

  /** The lower-case type ID that a class, object or ID stands for. */
  idOf(ref: unknown): string | undefined {
    if (Object(ref) !== ref) return jobTypeIdOf(ref);
    if (!this.ids.has(ref as object)) this.ids.set(ref as object, jobTypeIdOf(ref));
    return this.ids.get(ref as object);
  }

  /** A job type that is loaded here or was lately read, and so is known without asking the database. */
  known(ref: unknown): JobType | undefined {
    const id = this.idOf(ref) ?? '';
    const loaded = this.loadedById.get(id);
    if (loaded) return this.asKnownTo(ref, loaded);
    const stored = this.stored.get(id);
    return stored && performance.now() - stored.readAt < STORED_TYPE_TTL_MS
      ? this.asKnownTo(ref, stored.type)
      : undefined;
  }

  /** A type's secret fields, if it is loaded here or has ever been read. */
  secretFieldsOf(ref: unknown): readonly string[] {
    const id = this.idOf(ref) ?? '';
    return (this.loadedById.get(id) ?? this.stored.get(id)?.type)?.secretFields ?? [];
  }

  /** Finds a job type, in the database if need be. Throws `unknown_job_type` if no process has ever loaded it. */
  async resolve(ref: unknown, session: Session): Promise<JobType> {
    const known = this.known(ref);
    if (known) return known;
    const id = this.idOf(ref);
    const found = isUuid(id) ? await session.call(findType, { id }) : null;
    if (found === null) {
      throw new StoreJobsError(
        'unknown_job_type',
        `No process has loaded the job type ${show(id ?? ref)}. Add its plugin to "plugins".`,
      );
    }
    const type = withDataCheck(found);
    this.stored.set(type.id, { type, readAt: performance.now() });
    return this.asKnownTo(ref, type);
  }

  /** A caller that was built with another version of a plugin gives data in that version's shape. */
  private asKnownTo(ref: unknown, type: JobType): JobType {
    if (Object(ref) !== ref) return type;
    const job = ref as object;
    if (!this.shapes.has(job)) this.shapes.set(job, dataShapeOf(job));
    const shape = this.shapes.get(job);
    return shape === undefined || shape.dataVersion === type.dataVersion ? type : { ...type, ...shape };
  }
}
