import type { ZoneClock } from '../calendar/zone-clock.js';
import type { Dictionary } from '../contract/dictionary.js';
import { StoreJobsError } from '../contract/errors.js';
import type { GivenFiles } from '../contract/files.js';
import type { ScheduleOptions } from '../contract/job-options.js';
import type { Middleware, ScheduleCall } from '../contract/middleware.js';
import { sessionFor } from '../database/caller-transaction.js';
import type { AtomicSession, Session } from '../database/session.js';
import { InstalledCheck } from '../plugins/installed-check.js';
import { type JobType, type Registry, runsInProcess } from '../plugins/registry.js';
import { checkInteger } from '../support/checks.js';
import { refuseAbsent } from '../tenants/departures.js';
import { StoreClocks } from '../tenants/store-clocks.js';
import type { NewJobs } from './add-jobs.js';
import { parentKind } from './add-linked-jobs.js';
import type { BacklogLimit } from './backlog-limit.js';
import { DataChecker } from './data-checker.js';
import type { FileStore } from './files/file-store.js';
import { checkGivenFiles, type StoredFile } from './files/sources.js';
import type { JobMeta } from './job-meta.js';
import { checkScheduleOptions, unknownParent } from './schedule-options.js';

/** The most jobs that one call, or one batch, can make. */
export const MOST_JOBS_PER_CALL = 1_000_000;
const MAX_CONTEXT_BYTES = 4096;

/** The options of `schedule`. Inside the platform, a file may also be one that is stored already. */
export interface NewJobOptions extends Omit<ScheduleOptions, 'files'> {
  files?: Readonly<Record<string, GivenFiles[string] | StoredFile>> | undefined;
}

/** Where checked jobs go. */
export interface Destination {
  store(call: NewJobs): Promise<string[]>;
  /** Whether this id is of a job that is not stored yet, but will be with these. */
  isPending?(id: number): boolean;
  /** For a destination that takes many calls of one store: gives its clock, and calls `read` only the first time. */
  clockOnce?(read: () => Promise<ZoneClock>): Promise<ZoneClock>;
}

/** Refuses a type whose jobs do not go through the queue. */
export function checkQueued(type: JobType): JobType {
  if (!runsInProcess(type)) return type;
  throw new StoreJobsError(
    'invalid_option',
    `"${type.name}" runs in process on every web node, so it cannot be queued. Use schedules.trigger.`,
  );
}

/** A type as it takes data of a stated version. Only today's schema is known, so older data is checked once upgraded. */
export function atDataVersion(type: JobType, dataVersion: number | undefined): JobType {
  if (dataVersion === undefined || dataVersion === type.dataVersion) return type;
  checkInteger('dataVersion', dataVersion, 1, type.dataVersion);
  return { ...type, dataVersion, dataProblem: undefined };
}

/** Returns the value if `scheduleMany` can take it as its list. */
export function checkList(items: unknown): readonly unknown[] {
  if (!Array.isArray(items)) {
    throw new StoreJobsError('invalid_data', 'scheduleMany takes an array with the data of each job.');
  }
  if (items.length > MOST_JOBS_PER_CALL) {
    throw new StoreJobsError(
      'data_too_large',
      `scheduleMany takes at most ${MOST_JOBS_PER_CALL} jobs in a call, not ${items.length}. Split the list.`,
    );
  }
  return items;
}

/** Throws `unknown_parent` unless the store has the job or batch that the meta names. */
export async function checkParent(
  session: Session,
  tenantId: string,
  { after, afterBatch }: JobMeta,
): Promise<void> {
  const kind = await session.call(parentKind, { tenantId, id: after! });
  if (kind === (afterBatch ? 'batch' : 'job')) return;
  if (kind === 'noStore') return refuseAbsent(session, tenantId);
  const hint = kind === null ? '' : ` It is a ${kind}: use "${afterBatch ? 'after' : 'afterBatch'}".`;
  throw unknownParent(afterBatch ? 'afterBatch' : 'after', `${after}`, hint);
}

/** Turns a caller's arguments into checked jobs, and takes them through the middleware to their destination. */
export class JobMaker {
  private readonly middleware: readonly Middleware[];
  private readonly contextChecker = new DataChecker(MAX_CONTEXT_BYTES);
  private readonly installed: InstalledCheck;
  private readonly clocks: StoreClocks;

  constructor(
    private readonly database: AtomicSession,
    readonly registry: Registry,
    private readonly dataChecker: DataChecker,
    middleware: readonly Middleware[],
    private readonly fileStore: FileStore,
    readonly backlogLimit?: BacklogLimit,
  ) {
    this.middleware = middleware.filter((each) => each.schedule !== undefined);
    this.installed = new InstalledCheck(database);
    this.clocks = new StoreClocks(database);
  }

  one(
    tenantId: string,
    job: unknown,
    data: unknown,
    options: NewJobOptions,
    to: Destination,
  ): Promise<string[]> {
    return this.make(tenantId, job, [data], options, to, false);
  }

  async many(tenantId: string, job: unknown, items: unknown, options: NewJobOptions, to: Destination) {
    return this.make(tenantId, job, checkList(items), options, to, true);
  }

  private async make(
    tenantId: string,
    job: unknown,
    items: readonly unknown[],
    options: NewJobOptions,
    to: Destination,
    isList: boolean,
  ): Promise<string[]> {
    const {
      runAt: instant,
      wallTime,
      delayMs,
      priority,
      replace,
      meta: asked,
    } = checkScheduleOptions(options);
    const session = sessionFor(this.database, options.transaction);
    const known = this.registry.known(job) ?? (await this.registry.resolve(job, session));
    const type = atDataVersion(checkQueued(known), options.dataVersion);
    const meta = type.dataVersion === 1 ? asked : { ...asked, dataVersion: type.dataVersion };
    // Spreading turns a hole in the list into an item, which is then refused.
    const data = [...items].map((item, n) => this.dataChecker.toStored(type, item, isList ? n : undefined));
    const files =
      options.files !== undefined || type.files ? checkGivenFiles(type, options.files) : undefined;
    if (type.integration) await this.installed.require(tenantId, type, session);
    if (meta?.after !== undefined && (meta.afterBatch || !to.isPending?.(meta.after))) {
      await checkParent(session, tenantId, meta);
    }
    if (data.length === 0) return [];
    const runAt =
      wallTime === undefined
        ? instant
        : (await this.clockFor(to, tenantId, session)).firstInstantOf(wallTime);
    const counting = this.backlogLimit?.admit(session, tenantId, data.length);
    if (counting) await counting;

    const call: NewJobs = { tenantId, type: type.no, data, runAt, delayMs, priority, replace, meta };
    const destination = files?.size ? this.withFiles(files, options, to) : to;
    if (this.middleware.length === 0) return destination.store(call);
    const seen = { tenantId, jobTypeId: type.id, name: type.name, data: items as Dictionary[], context: {} };
    return this.throughMiddleware(seen, (context) =>
      destination.store({ ...call, meta: context ? { ...meta, context } : meta }),
    );
  }

  private clockFor(to: Destination, tenantId: string, session: Session): Promise<ZoneClock> {
    const read = () => this.clocks.of(tenantId, session);
    return to.clockOnce?.(read) ?? read();
  }

  /** Files are read last, so that a call which is refused for another reason moves none. */
  private withFiles(
    files: ReturnType<typeof checkGivenFiles>,
    options: NewJobOptions,
    to: Destination,
  ): Destination {
    return {
      store: (call) =>
        this.fileStore.whileStored(call.tenantId, files, options, (stored) =>
          to.store({ ...call, files: stored }),
        ),
    };
  }

  /** The caller gets the ids that were stored, whatever the middleware returns. */
  async throughMiddleware(
    call: ScheduleCall,
    store: (context: string | undefined) => Promise<string[]>,
  ): Promise<string[]> {
    if (this.middleware.length === 0) return store(undefined);
    let stored: Promise<string[]> | undefined;
    const next = async (index: number): Promise<string[]> => {
      const each = this.middleware[index];
      if (each) return each.schedule!(call, () => next(index + 1));
      const json = this.contextChecker.toJson({ name: 'context', dataProblem: undefined }, call.context);
      return (stored ??= store(json === '{}' ? undefined : json));
    };
    await next(0);
    if (stored) return stored;
    throw new StoreJobsError(
      'invalid_config',
      'A middleware returned without calling next, so nothing was stored.',
    );
  }
}
