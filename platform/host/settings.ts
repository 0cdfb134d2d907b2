import { hostname } from 'node:os';
import { destination, pino } from 'pino';
import { DAY_MS } from '../calendar/calendar-day.js';
import { StoreJobsError } from '../contract/errors.js';
import { JobContext } from '../contract/job-context.js';
import type { AnyJobRef } from '../contract/job-ref.js';
import type { Logger } from '../contract/logger.js';
import type { Middleware } from '../contract/middleware.js';
import type { HostServices, RetryPolicy } from '../contract/plugin.js';
import { DEFAULT_RETENTION, type Retention } from '../contract/retention.js';
import { type DatabaseSource, isDatabaseUrl } from '../database/connection-settings.js';
import { isKeyPattern, KEY_PATTERNS_RULE } from '../events/key-patterns.js';
import { checkRabbitMqOptions, type RabbitMqOptions } from '../events/rabbitmq/options.js';
import { tracingMiddleware } from '../monitoring/tracing.js';
import { retryProblem } from '../plugins/check-plugin.js';
import type { PluginSource } from '../plugins/loader.js';
import type { LoadedType } from '../plugins/registry.js';
import { badOption, checkDuration, checkInteger, checkOptionNames } from '../support/checks.js';
import { checkEncryptionKeys } from '../support/key-ring.js';
import { isLabel } from '../support/text.js';
import { chooseTypes } from './choose-types.js';

const GB = 1024 ** 3;

interface Options {
  /** A PostgreSQL URL, or the host's own Knex instance. */
  database: DatabaseSource;
  /**
   * Where to listen for notifications, if not on `database`. A pooler in transaction mode cannot deliver them:
   * give a URL that goes around it, or false to rely on polling.
   */
  listen?: string | false | undefined;
  /** Classes, objects, paths of files or folders, and npm package names. */
  plugins?: readonly PluginSource[];
  /** Where relative paths and package names are resolved from. By default, the working folder. */
  baseFolder?: string;
  /** False only checks that the schema is up to date. */
  migrate?: boolean;
  /** By default, pino writes to standard error. */
  logger?: Logger;
  /** Wraps scheduling and running, outermost first. */
  middleware?: readonly Middleware[];
  /** For jobs that have no policy of their own. */
  retry?: RetryPolicy;
  /** For jobs that have no timeout of their own. By default there is none. */
  timeoutMs?: number;
  /** How long a job may ignore its aborted signal before it is abandoned. 10 s by default. */
  abortGraceMs?: number;
  /** The most that a job's data or result may take as JSON. 256 KB by default. */
  maxDataBytes?: number;
  /** The most bytes in one of a job's files. 1 GB by default. */
  maxFileBytes?: number;
  /** The most bytes in all the files of one store's jobs. 10 GB by default. */
  maxStoreFileBytes?: number;
  /** How often nodes look for work that no notification announced. 1 s by default. */
  pollIntervalMs?: number;
  /** How long a node may be silent before its jobs go to others. 15 s by default. */
  heartbeatTimeoutMs?: number;
  /** How long `stop` waits for jobs, and then for hosted services. 5 s by default. */
  shutdownTimeoutMs?: number;
  /** The most connections that calls such as `schedule` use at once. A busy node opens a few more for itself. 10 by default. */
  maxConnections?: number;
  /** The most jobs that one store may have waiting. 10 million by default. */
  maxBacklog?: number;
  /** The most schedules that one store may add in the admin. 25 by default. */
  maxOwnSchedules?: number;
  /** The routing keys that merchants' tokens may publish, as patterns such as `cart.*`. None by default. */
  merchantsMayPublish?: readonly string[];
  /** For integrations' secret settings: 32-byte keys in base64. The first encrypts, and all decrypt. */
  encryptionKeys?: readonly string[] | undefined;
  /** For how many days records are kept. Give every job server the same. */
  retention?: Partial<Retention>;
  /** Makes events of a broker's messages, and forwards events to it. */
  rabbitmq?: RabbitMqOptions | undefined;
}

/** What `createPlatform` takes. `services` is required once the host has declared any. */
export type PlatformOptions = Options &
  ({} extends HostServices ? { services?: HostServices } : { services: HostServices });

/** What `start` takes. */
export interface StartOptions {
  /** `Service` makes this process a job server, and `InProcess` a web node. By default it is both. */
  contexts?: readonly JobContext[];
  /** How many jobs run at once. 24 by default. */
  concurrency?: number;
  /** How the node is shown to operators. By default, its host name and process id. */
  name?: string;
  /**
   * Ends the process when a job has blocked the event loop past its timeout and grace time, so that a supervisor can
   * replace it. False by default. The node's other jobs go elsewhere either way.
   */
  exitWhenHung?: boolean;
  /** The only job types that this node runs, each by its class, object, type ID or name. By default, all it has loaded. */
  only?: readonly AnyJobRef[] | undefined;
  /** Job types that this node leaves to others. It can still schedule them. */
  except?: readonly AnyJobRef[] | undefined;
}

function checkMiddleware(list: readonly Middleware[]): readonly Middleware[] {
  const isMiddleware = (each: unknown) => {
    const { schedule, execute, step } = Object(each) as Record<string, unknown>;
    const hooks = [schedule, execute, step].filter((hook) => hook !== undefined);
    return hooks.length > 0 && hooks.every((hook) => typeof hook === 'function');
  };
  if (Array.isArray(list) && list.every(isMiddleware)) return list;
  throw badOption(
    'middleware',
    'an array of objects with a schedule, execute or step function',
    list,
    'invalid_config',
  );
}

function checkKeyPatterns(list: readonly string[]): readonly string[] {
  if (Array.isArray(list) && Array.from(list).every(isKeyPattern)) return [...new Set(list)];
  throw badOption('merchantsMayPublish', KEY_PATTERNS_RULE, list, 'invalid_config');
}

function checkRetention(given: Partial<Retention>): Retention {
  checkOptionNames(given, Object.keys(DEFAULT_RETENTION), 'invalid_config');
  const entries = Object.entries(DEFAULT_RETENTION).map(([name, fallback]) => {
    const days: unknown = given[name as keyof Retention] ?? fallback;
    if (typeof days === 'number' && days > 0 && (days <= 36_500 || days === Infinity)) return [name, days];
    throw badOption(`retention.${name}`, 'a number of days above 0, or Infinity', days, 'invalid_config');
  });
  return Object.fromEntries(entries) as Retention;
}

/** The platform's options, checked and with their defaults. */
export type Settings = ReturnType<typeof checkSettings>;

/** Throws `invalid_config` for anything that is not as documented. */
export function checkSettings(options: PlatformOptions) {
  const code = 'invalid_config';
  const duration = (name: keyof Options, fallback: number, min: number, max = DAY_MS) =>
    checkDuration(name, options[name] ?? fallback, min, max, code);
  const integer = (name: keyof Options, fallback: number, min: number, max = Number.MAX_SAFE_INTEGER) =>
    checkInteger(name, options[name] ?? fallback, min, max, code);
  if (Object(options) !== options) throw badOption('options', 'an object with "database"', options, code);

  const settings = {
    database: options.database,
    listen: options.listen,
    plugins: options.plugins ?? [],
    baseFolder: options.baseFolder ?? process.cwd(),
    migrate: options.migrate ?? true,
    logger: options.logger ?? pino({ name: 'storejobs' }, destination({ dest: 2, sync: true })),
    services: options.services ?? ({} as HostServices),
    middleware: [...tracingMiddleware(), ...checkMiddleware(options.middleware ?? [])],
    retry: options.retry ?? {},
    timeoutMs: duration('timeoutMs', Infinity, 1, Infinity),
    abortGraceMs: duration('abortGraceMs', 10_000, 0),
    maxDataBytes: integer('maxDataBytes', 256 * 1024, 2, 1024 * 1024),
    maxFileBytes: integer('maxFileBytes', GB, 0),
    maxStoreFileBytes: integer('maxStoreFileBytes', 10 * GB, 0),
    pollIntervalMs: duration('pollIntervalMs', 1000, 10),
    heartbeatTimeoutMs: duration('heartbeatTimeoutMs', 15_000, 300),
    shutdownTimeoutMs: duration('shutdownTimeoutMs', 5000, 0),
    maxConnections: integer('maxConnections', 10, 1, 1000),
    maxBacklog: integer('maxBacklog', 10_000_000, 1),
    maxOwnSchedules: integer('maxOwnSchedules', 25, 0, 1000),
    merchantsMayPublish: checkKeyPatterns(options.merchantsMayPublish ?? []),
    encryptionKeys: checkEncryptionKeys(options.encryptionKeys ?? []),
    retention: checkRetention(options.retention ?? {}),
    rabbitmq: checkRabbitMqOptions(options.rabbitmq),
  };
  checkOptionNames(options, Object.keys(settings), code);
  if (!Array.isArray(settings.plugins)) throw badOption('plugins', 'an array', settings.plugins, code);
  if (settings.listen !== undefined && settings.listen !== false && !isDatabaseUrl(settings.listen)) {
    // The value is left out, since it may hold a password.
    throw new StoreJobsError(code, '"listen" must be a URL that starts with postgres://, or false.');
  }
  if (typeof settings.migrate !== 'boolean')
    throw badOption('migrate', 'true or false', settings.migrate, code);
  if (
    !(['debug', 'info', 'warn', 'error'] as const).every(
      (level) => typeof settings.logger[level] === 'function',
    )
  ) {
    throw badOption('logger', 'a logger with debug, info, warn and error', settings.logger, code);
  }
  const problem = retryProblem(settings.retry);
  if (problem !== undefined) throw new StoreJobsError(code, `${problem}.`);
  return settings;
}

/** The options of `start`, checked and with their defaults. `types` are those that `only` and `except` leave. */
export type NodeSettings = ReturnType<typeof checkStartOptions>;

/** Throws `invalid_config` for anything that is not as documented. */
export function checkStartOptions(options: StartOptions, loaded: readonly LoadedType[]) {
  const code = 'invalid_config';
  checkOptionNames(options, ['contexts', 'concurrency', 'name', 'exitWhenHung', 'only', 'except'], code);
  const all = Object.values(JobContext);
  const {
    contexts = all,
    concurrency = 24,
    name = `${hostname()}:${process.pid}`,
    exitWhenHung = false,
  } = options;
  if (!Array.isArray(contexts) || !contexts.every((context: JobContext) => all.includes(context))) {
    throw badOption('contexts', 'an array of JobContext.Service and JobContext.InProcess', contexts, code);
  }
  if (!isLabel(name, 200)) throw badOption('name', 'one line of at most 200 characters', name, code);
  if (typeof exitWhenHung !== 'boolean') throw badOption('exitWhenHung', 'true or false', exitWhenHung, code);
  return {
    contexts: contexts as readonly JobContext[],
    types: chooseTypes(loaded, options),
    name,
    exitWhenHung,
    concurrency: checkInteger('concurrency', concurrency, 1, 10_000, code),
  };
}
