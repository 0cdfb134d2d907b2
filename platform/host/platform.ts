import type { Knex } from 'knex';
import { StoreJobsError } from '../contract/errors.js';
import type { ExchangeService } from '../contract/events.js';
import type { JobTypeService } from '../contract/plugin-service.js';
import type { IHostedService } from '../contract/plugin.js';
import type { TenantTransfers } from '../contract/tenant-transfer.js';
import { PLATFORM_TENANT_ID, type TenantService } from '../contract/tenant.js';
import { type Granted, grantDataRights } from '../database/grants.js';
import { openKnex } from '../database/knex.js';
import { createExchangeService } from '../events/exchange-service.js';
import type { Guests } from '../execution/isolation/guests.js';
import { createJobTypeService } from '../maintenance/job-type-service.js';
import { createDatabaseCheck, type Readiness } from '../monitoring/readiness.js';
import { checkDuration, checkOptionNames, unknownTenant } from '../support/checks.js';
import { endsWithin } from '../support/time.js';
import { createTenantService, isTenantId } from '../tenants/tenant-service.js';
import { createTransferService } from '../transfer/transfer-service.js';
import { closeCore, type Core } from './core.js';
import { HostedServices, type StopReport } from './hosted-services.js';
import { Node } from './node.js';
import { checkStartOptions, type NodeSettings, type StartOptions } from './settings.js';
import { createSurroundings, createTenantServices, type TenantServices } from './tenant-services.js';

/** However short the timeout, a database that answers gets this long to take jobs back and close. */
const LEAST_STOP_MS = 200;

/** The key under which the package's own admin and test kit reach a platform's parts. Not for hosts. */
export const CORE: unique symbol = Symbol.for('storejobs.core');

/** One process's handle on the job system. It is a client until it is started. */
export class Platform {
  readonly tenants: TenantService & TenantTransfers;
  readonly jobTypes: JobTypeService;
  readonly exchanges: ExchangeService;
  /** The services of jobs and schedules that belong to the whole platform rather than to a store. */
  readonly system: TenantServices;

  readonly #core: Core;
  readonly #hostedServices: HostedServices;
  readonly #guests: Guests;
  readonly #stopSignal = new AbortController();
  readonly #checkDatabase: () => Promise<Readiness>;
  #ownKnex: Knex | undefined;
  #node: Node | undefined;
  #isStarted = false;
  #starting: Promise<void> | undefined;
  #stopping: Promise<StopReport> | undefined;

  /** Use `createPlatform`. */
  constructor(core: Core, hostedServices: readonly IHostedService[], guests: Guests) {
    const { database, registry, settings } = core;
    this.#core = core;
    this.#guests = guests;
    this.#hostedServices = new HostedServices(hostedServices, {
      logger: settings.logger,
      services: settings.services,
    });
    this.#checkDatabase = createDatabaseCheck(database);
    this.tenants = {
      ...createTenantService(database),
      ...createTransferService(database, settings.logger, this.#stopSignal.signal),
    };
    this.jobTypes = createJobTypeService(database, registry);
    this.exchanges = createExchangeService(database, registry);
    this.system = createTenantServices(core, PLATFORM_TENANT_ID);
  }

  /** The host's Knex instance, or one on the platform's database. Use it to open transactions. */
  get knex(): Knex {
    const { database, settings } = this.#core;
    if (typeof settings.database !== 'string') return settings.database;
    return (this.#ownKnex ??= openKnex(database.settings, settings.logger));
  }

  get [CORE](): Core {
    return this.#core;
  }

  /** One store's services. If there is no such store, calls that would change it reject. */
  forTenant(id: string): TenantServices {
    if (!isTenantId(id)) throw unknownTenant(id);
    return createTenantServices(this.#core, id);
  }

  /** Starts the hosted services, and then the work of the given contexts. If that fails, the platform stops. */
  async start(options: StartOptions = {}): Promise<void> {
    const checked = checkStartOptions(options, this.#core.registry.loaded);
    if (this.#stopping)
      throw new StoreJobsError('platform_stopped', 'A stopped platform cannot start again.');
    if (this.#starting) throw new StoreJobsError('already_started', 'The platform has already been started.');
    this.#starting = this.#start(checked);
    try {
      await this.#starting;
      this.#isStarted = true;
    } catch (error) {
      if (this.#stopping) return;
      await this.stop();
      throw error;
    }
  }

  /**
   * Hands back the jobs that do not finish within the timeout, stops the hosted services within another, and
   * closes every connection. It can be called at any moment, and more than once.
   */
  async stop(options: { timeoutMs?: number } = {}): Promise<StopReport> {
    checkOptionNames(options, ['timeoutMs']);
    const timeoutMs = options.timeoutMs ?? this.#core.settings.shutdownTimeoutMs;
    this.#stopping ??= this.#stop(checkDuration('timeoutMs', timeoutMs, 0, Infinity));
    return this.#stopping;
  }

  /** Whether this process can do its work now. It answers within 2 s, and never rejects. */
  async readiness(): Promise<Readiness> {
    if (this.#stopping) return { ready: false, reason: 'stopping' };
    if (this.#starting && !this.#isStarted) return { ready: false, reason: 'starting' };
    if (this.#node?.hasJoined === false) return { ready: false, reason: 'rejoining' };
    return this.#checkDatabase();
  }

  /** Gives a database role the rights on data that the product needs. The platform must connect as the schema's owner. */
  grantTo(role: string): Promise<Granted> {
    return grantDataRights(this.#core.database, role);
  }

  /** This process's metrics and the queue's, in Prometheus's text format. */
  metrics(): Promise<string> {
    return this.#core.metrics.read();
  }

  async #start(options: NodeSettings): Promise<void> {
    const { signal } = this.#stopSignal;
    await this.#hostedServices.start(signal);
    if (signal.aborted) return;
    this.#node = new Node(this.#core, createSurroundings(this.#core), options);
    await this.#node.start(signal);
  }

  async #stop(timeoutMs: number): Promise<StopReport> {
    const endsAt = performance.now() + timeoutMs;
    const left = () => Math.max(endsAt - performance.now(), LEAST_STOP_MS);
    this.#stopSignal.abort(new StoreJobsError('platform_stopped', 'The platform is stopping.'));
    if (this.#node) {
      await endsWithin(this.#starting!, timeoutMs / 2);
      await this.#node.stop(left());
    }
    await endsWithin(this.#guests.close(), left());
    const report = await this.#hostedServices.stop(timeoutMs);
    await Promise.all([
      closeCore(this.#core, left()),
      this.#ownKnex && endsWithin(this.#ownKnex.destroy(), left()),
    ]);
    return report;
  }
}
