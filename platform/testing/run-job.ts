import { checkTimeZone } from '../calendar/time-zone.js';
import type { Dictionary, StringValues } from '../contract/dictionary.js';
import type { GivenFiles } from '../contract/files.js';
import type { IntegrationSettings } from '../contract/integration.js';
import type { IsolatedSource } from '../contract/isolation.js';
import type { DataAndOptions } from '../contract/job-ref.js';
import type { AttemptError, WorkDone } from '../contract/job.js';
import type { HostServices, IJob, ParentOutcome } from '../contract/plugin.js';
import type { JobStep } from '../contract/steps.js';
import type { NewTenant } from '../contract/tenant.js';
import type { JobSurroundings } from '../execution/job-data.js';
import { type Outcome } from '../execution/outcome.js';
import { QueuedRun, RunnableType } from '../execution/queued-run.js';
import { checkSettings, type PlatformOptions } from '../host/settings.js';
import { type LoadedType, runsInProcess } from '../plugins/registry.js';
import { DataChecker } from '../queue/data-checker.js';
import { owningSources, sourcesIn } from '../queue/files/sources.js';
import type { JobMeta } from '../queue/job-meta.js';
import { errorAsRead, type StoredError } from '../queue/stored-error.js';
import { checkInstant, checkInteger, checkOptionNames } from '../support/checks.js';
import { eventMeta, type TestEvent } from './event-meta.js';
import { JobLife } from './job-life.js';
import { loadJob, typeFinder } from './job-types.js';
import { byName, MemoryFiles, readGivenFiles, type TestFile } from './memory-files.js';
import { memoryLogger } from './memory-logger.js';
import { MemorySettings } from './memory-settings.js';
import { MemorySteps } from './memory-steps.js';
import { RecordingControls } from './recording-controls.js';
import { RecordingServices, type Stubs } from './recording-services.js';
import { emptyRecord, type RunRecord } from './run-record.js';
import { SCRIPT_OPTIONS, scriptedEvents, type StepScript } from './step-script.js';
import { TEST_TENANT } from './test-tenant.js';

const SETTINGS = ['retry', 'timeoutMs', 'abortGraceMs', 'maxDataBytes', 'maxFileBytes'] as const;
const SITUATION = [
  'services',
  'tenant',
  'attempt',
  'dataVersion',
  'scheduledAt',
  'event',
  'parent',
  'context',
  'checkpoint',
  'files',
  'settings',
];
const OPTIONS = [...SITUATION, ...SCRIPT_OPTIONS, 'signal', 'stubs', 'job', ...SETTINGS];

/** The situation that the job runs in, and the host's settings that bear on one run. */
export interface RunJobOptions extends StepScript, Pick<PlatformOptions, (typeof SETTINGS)[number]> {
  /** Only those that the job needs. */
  services?: Partial<HostServices>;
  /** By default `test-store`, in UTC. */
  tenant?: Partial<NewTenant>;
  /** 1 by default. */
  attempt?: number;
  /** The version that the data was stored under, to test `upgradeData`. By default the plugin's own. */
  dataVersion?: number;
  /** Now by default. */
  scheduledAt?: Date | string;
  /** The event that made the job. The job must subscribe to it. */
  event?: TestEvent;
  /** Makes the job a continuation. By default the parent has succeeded. */
  parent?: Partial<ParentOutcome>;
  /** What middleware would have attached. */
  context?: Dictionary;
  /** What an earlier attempt saved. */
  checkpoint?: unknown;
  /** The files that the job is given, as `jobs.schedule` takes them. */
  files?: GivenFiles;
  /** The store's settings for the job's integration. They are checked, and get their defaults, as when it is installed. */
  settings?: IntegrationSettings;
  /** Aborting it cancels the job. */
  signal?: AbortSignal;
  stubs?: Stubs;
  /** The name or type ID of the job to run, if the plugin is an isolated source that has several. */
  job?: string;
}

/** How one attempt ended, and what it did. */
export interface RunJobResult<Result = unknown> extends RunRecord {
  /** The state that the platform would now give the job. It is `scheduled` if it would run again, and `awaiting` if a step waits, with no timeout, for something that it has not been given. */
  readonly state: 'succeeded' | 'failed' | 'cancelled' | 'scheduled' | 'awaiting';
  /** How far it came, if it was cancelled. */
  readonly workDone?: WorkDone;
  /** What it returned, after a trip through JSON, as the platform keeps it. */
  readonly result: Result | undefined;
  /** What it threw, or why its signal aborted. */
  readonly error: Error | undefined;
  /** A failed attempt's error as the platform would store and show it: masked, capped and with its causes. */
  readonly storedError?: Omit<AttemptError, 'attempt' | 'at'>;
  /** How long it would wait to run again. */
  readonly retryInMs: number | undefined;
  /** As `jobs.get` would give them. */
  readonly steps: readonly JobStep[];
  /** The files that it wrote, by name. */
  readonly files: Readonly<Record<string, TestFile>>;
  /** For a job with an integration, the store's settings afterwards, with what `renewSettings` has saved. */
  readonly settings?: IntegrationSettings;
  /** How often `execute` was called. */
  readonly runs: number;
  /** How much time has passed in its sleeps, waits and pauses. */
  readonly elapsedMs: number;
}

/** Checks the situation, and gives a function that makes each run. */
function runMaker(
  type: LoadedType,
  tenantId: string,
  data: unknown,
  options: RunJobOptions,
  checker: DataChecker,
  runAt: number,
): (more: JobMeta) => QueuedRun {
  const { event, parent, context } = options;
  const dataVersion = checkInteger(
    'dataVersion',
    options.dataVersion ?? type.dataVersion,
    1,
    type.dataVersion,
  );
  // An event's data, and old data, meet the job's schema only when the job starts.
  const isCheckedLater = event !== undefined || dataVersion < type.dataVersion;
  const rules = isCheckedLater ? { name: event?.routingKey ?? type.name, dataProblem: undefined } : type;
  const json = checker.toJson(rules, data);
  const meta: JobMeta = { ...(event && eventMeta(type, event, checker)), dataVersion };
  if (context) meta.context = checker.toJson({ name: 'context', dataProblem: undefined }, context);
  if (parent) {
    const { id = '1', state = 'succeeded', result, error } = parent;
    Object.assign(meta, { after: id, parent: { state, result: JSON.stringify(result), error } });
  }
  const attempt = checkInteger('attempt', options.attempt ?? 1, 1, Number.MAX_SAFE_INTEGER);
  return (more) =>
    new QueuedRun(new RunnableType(type), tenantId, 1000, attempt, runAt, JSON.parse(json) as Dictionary, {
      ...meta,
      ...more,
    });
}

/**
 * Runs one attempt of a job, with no database. It rejects if the platform would refuse the plugin or the data.
 * A job that throws is a result, not a rejection.
 */
export async function runJob<Data extends StringValues<Data> = Dictionary, Result = unknown>(
  plugin: IJob<Data, Result> | (new () => IJob<Data, Result>) | IsolatedSource,
  ...rest: DataAndOptions<Data, RunJobOptions>
): Promise<RunJobResult<Result>> {
  const [data = {}, options = {}] = rest as [unknown?, RunJobOptions?];
  return owningSources(sourcesIn(options?.files), () => runOnce<Result>(plugin, data, options));
}

async function runOnce<Result>(
  plugin: Parameters<typeof loadJob>[0],
  data: unknown,
  options: RunJobOptions,
): Promise<RunJobResult<Result>> {
  checkOptionNames(options, OPTIONS);
  checkOptionNames(options.stubs ?? {}, ['jobs', 'schedules', 'events', 'eventLog']);
  const services = (options.services ?? {}) as HostServices;
  const given = Object.fromEntries(SETTINGS.map((name) => [name, options[name]]));
  const settings = checkSettings({ ...given, database: '', logger: memoryLogger(), services });
  const checker = new DataChecker(settings.maxDataBytes);
  const { type, guests } = await loadJob(plugin, options.job, settings);

  const { id, name, timeZone } = { ...TEST_TENANT, ...options.tenant };
  const runAt = checkInstant('scheduledAt', options.scheduledAt ?? new Date());
  const newRun = runMaker(type, id, data, options, checker, runAt);
  const tenant = {
    id,
    name,
    timeZone: checkTimeZone(timeZone),
    suspended: false,
    weight: 1,
    maxConcurrency: null,
  };
  const storeSettings = new MemorySettings(type, options.settings);
  const givenFiles = await readGivenFiles(type, options.files, settings.maxFileBytes).catch(
    async (error: unknown) => {
      await guests.close();
      throw error;
    },
  );
  const files = new MemoryFiles(givenFiles, settings.maxFileBytes);
  const record = emptyRecord();
  const recording = new RecordingServices(
    record,
    typeFinder(type),
    checker,
    options.stubs ?? {},
    settings.maxFileBytes,
  );
  const steps = new MemorySteps(
    runAt,
    options,
    scriptedEvents(options, runAt, checker),
    recording,
    settings.maxDataBytes,
  );
  const controls = new RecordingControls(record, options.checkpoint, steps, files, settings);
  const surroundings: JobSurroundings = {
    services,
    middleware: [],
    forTenant: () => ({
      jobs: recording.jobs(),
      schedules: recording.schedules(),
      events: recording.events(id),
    }),
    eventLogFor: () => recording.eventLog(),
    getTenant: () => Promise.resolve(tenant),
    renewSettings: (renewal) => storeSettings.renew(renewal),
  };

  const start = (job: QueuedRun) => {
    job.settings = storeSettings.forRun();
    return job.start(surroundings, runsInProcess(type) ? undefined : controls);
  };
  const life = new JobLife(newRun, start, steps, settings, options);
  const ending = await life.attempt().finally(() => guests.close());
  if (recording.unanswered) throw recording.unanswered;

  const { kind, detail, delayMs, workDone }: Outcome = controls.completion ?? ending.outcome;
  // The next occurrence is an in-process job's only retry.
  const again = runsInProcess(type) ? 'failed' : 'scheduled';
  const state =
    kind === 'succeeded' || kind === 'failed' || kind === 'cancelled'
      ? kind
      : kind === 'parked:answer'
        ? 'awaiting'
        : again;
  const hasFailed = kind === 'failed' || kind === 'retry';
  return {
    ...record,
    state,
    ...(state === 'cancelled' && { workDone }),
    result:
      (state === 'succeeded' || state === 'cancelled') && detail !== ''
        ? (JSON.parse(detail) as Result)
        : undefined,
    error: ending.error as Error | undefined,
    steps: steps.list(),
    files: byName(files.from('written')),
    ...(type.integration && { settings: storeSettings.values }),
    runs: life.runs,
    elapsedMs: steps.now - runAt,
    ...(hasFailed && { storedError: errorAsRead(JSON.parse(detail) as StoredError) }),
    retryInMs: state === 'scheduled' ? (delayMs ?? 0) : undefined,
  };
}
