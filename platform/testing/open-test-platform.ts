import type { Knex } from 'knex';
import { StoreJobsError } from '../contract/errors.js';
import type { IntegrationSettings } from '../contract/integration.js';
import { JobContext } from '../contract/job-context.js';
import type { Middleware } from '../contract/middleware.js';
import type { HostServices, JobData } from '../contract/plugin.js';
import { DEFAULT_RETENTION } from '../contract/retention.js';
import type { NewTenant } from '../contract/tenant.js';
import { Database } from '../database/database.js';
import { openKnex } from '../database/knex.js';
import { LazyJobData } from '../execution/job-data.js';
import { createPlatform } from '../host/create-platform.js';
import { CORE, type Platform } from '../host/platform.js';
import { checkSettings, type PlatformOptions } from '../host/settings.js';
import { badOption, checkInstant } from '../support/checks.js';
import { newEncryptionKey } from '../support/key-ring.js';
import { endsWithin } from '../support/time.js';
import { startClock } from './controls.js';
import { Driver } from './driver.js';
import { memoryLogger } from './memory-logger.js';
import { TestPlatform } from './test-platform.js';
import { TEST_TENANT } from './test-tenant.js';

/** Short, because a node waits up to this long in real time to look again at jobs that a rate limit held back. */
const POLL_INTERVAL_MS = 50;
const SHUTDOWN_TIMEOUT_MS = 1000;
/** Retention is off by default: it runs on a real timer, so would remove a test's records at a random moment. */
const KEEP_ALL = Object.fromEntries(Object.keys(DEFAULT_RETENTION).map((name) => [name, Infinity]));

/** What a test's services can be built on. */
export interface TestSurroundings {
  readonly knex: Knex;
  readonly databaseUrl: string;
  /** The test's clock. Jobs' own `new Date()` does not follow it. */
  readonly now: () => Date;
}

type Services = Partial<HostServices>;

/** The options of `createPlatform`, without those of the database, and the test's own. */
export interface TestPlatformOptions extends Omit<PlatformOptions, 'database' | 'migrate' | 'services'> {
  /** Only those that the test needs. A function is called before the plugins load, and may create tables. */
  services?: Services | ((surroundings: TestSurroundings) => Services | Promise<Services>);
  /** By default there is one, `test-store`, in UTC. */
  tenants?: readonly NewTenant[];
  /** Installs integrations in every store: their settings, by their IDs. */
  settings?: Readonly<Record<string, IntegrationSettings>>;
  /** Where the clock stands at first. By default, at the real time. */
  now?: Date | string;
  /** How many jobs run at once. 24 by default. */
  concurrency?: number;
}

/** Tells whether any job's code is running, apart from jobs that have been told to stop. */
function watchExecutions(): { middleware: Middleware; isExecuting: () => boolean } {
  const executing = new Set<JobData>();
  return {
    isExecuting: () => [...executing].some((jobData) => !LazyJobData.isAborted(jobData as LazyJobData)),
    middleware: {
      execute({ jobData }, next) {
        executing.add(jobData);
        return next().finally(() => executing.delete(jobData));
      },
    },
  };
}

/** Starts a platform on a database that has the test controls. `release` is called however the platform ends. */
export async function openTestPlatform(
  databaseUrl: string,
  {
    services = {},
    tenants = [TEST_TENANT],
    now,
    concurrency,
    settings: installed = {},
    ...options
  }: TestPlatformOptions,
  release: () => Promise<void>,
): Promise<TestPlatform> {
  const logger = memoryLogger();
  const knex = openKnex({ connectionString: databaseUrl }, logger);
  let platform: Platform | undefined;

  async function close(): Promise<void> {
    await platform?.stop();
    // A transaction that a failed test has left open would keep the pool waiting. Dropping the database ends it.
    await endsWithin(knex.destroy(), SHUTDOWN_TIMEOUT_MS);
    await release();
  }

  try {
    const defaults = {
      logger,
      pollIntervalMs: POLL_INTERVAL_MS,
      shutdownTimeoutMs: SHUTDOWN_TIMEOUT_MS,
      retention: KEEP_ALL,
      encryptionKeys: [newEncryptionKey()],
    };
    const settings = { ...defaults, ...options, database: knex, services: {} as HostServices };
    const { middleware } = checkSettings(settings);
    if ('database' in options) {
      throw new StoreJobsError(
        'invalid_config',
        'A test platform makes its own database. Leave "database" out.',
      );
    }
    if (!Array.isArray(tenants) || tenants.length === 0) {
      throw badOption('tenants', 'an array of at least one store', tenants, 'invalid_config');
    }

    const clock = { now: now === undefined ? Date.now() : checkInstant('now', now) };
    await withDatabase(databaseUrl, (database) => startClock(database, clock.now));
    const surroundings = { knex, databaseUrl, now: () => new Date(clock.now) };
    const executions = watchExecutions();
    platform = await createPlatform({
      ...settings,
      services: (typeof services === 'function' ? await services(surroundings) : services) as HostServices,
      middleware: [executions.middleware, ...middleware],
    });
    for (const tenant of tenants) {
      const { integrations } = platform.forTenant((await platform.tenants.add(tenant)).id);
      for (const [id, values] of Object.entries(installed)) await integrations.install(id, values);
    }
    await platform.start({ contexts: [JobContext.Service], concurrency });

    const driver = new Driver(platform[CORE], clock, executions.isExecuting);
    const store = platform.forTenant(tenants[0].id);
    return new TestPlatform({ platform, store, databaseUrl, logs: logger.lines, clock, driver, close });
  } catch (error) {
    await close();
    throw error;
  }
}

/** Lends a connection to a database that has no platform yet. */
export async function withDatabase(url: string, use: (database: Database) => Promise<void>): Promise<void> {
  const database = new Database({ connectionString: url }, 1, () => {});
  try {
    await use(database);
  } finally {
    await database.close(SHUTDOWN_TIMEOUT_MS);
  }
}
