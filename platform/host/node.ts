import { JobContext } from '../contract/job-context.js';
import { PLATFORM_TENANT_ID } from '../contract/tenant.js';
import type { Database } from '../database/database.js';
import type { Hint } from '../database/hint.js';
import { AlertPublisher } from '../events/alert-publisher.js';
import type { JobSurroundings } from '../execution/job-data.js';
import { createFileSweeper } from '../maintenance/file-sweeper.js';
import { createLookupIndexing } from '../maintenance/lookup-indexer.js';
import { createMaintenance, createVacuum } from '../maintenance/maintenance.js';
import { addPartitions } from '../maintenance/partitions.js';
import { createRetention } from '../maintenance/retention.js';
import { createHealthWatch } from '../monitoring/health-watch.js';
import { dataVersionsOf } from '../plugins/data-versions.js';
import { createRegistrationKeeper } from '../plugins/registration-keeper.js';
import { runsInProcess } from '../plugins/registry.js';
import { InProcessRunner } from '../schedules/in-process-runner.js';
import { Scheduler } from '../schedules/scheduler.js';
import { endsWithin } from '../support/time.js';
import { JobServer } from '../worker/job-server.js';
import { Membership } from '../worker/membership.js';
import type { Core } from './core.js';
import type { NodeSettings } from './settings.js';
import { createTenantServices } from './tenant-services.js';

/** Enough for the claim, the outcomes and a suspect's trial never to wait for each other. */
const ENGINE_CONNECTIONS = 3;
/** For the loops that look for ready jobs, due jobs and due schedules. */
const POLL_CONNECTIONS = 4;
/** Housekeeping takes turns on one connection. Its statements can be long, so they queue behind each other. */
const CHORE_TIMEOUT_MS = 60_000;
/** A vacuum after many large jobs is slower still, as is gathering a type's jobs to index. Nothing queues behind them. */
const VACUUM_TIMEOUT_MS = 600_000;
/** The share of the shutdown timeout that is kept for leaving and closing. */
const LEAVING_SHARE = 0.1;

/** Something that works in the background while the node is up. */
export interface BackgroundProcess {
  start(): void;
  hear?(hint: Hint): void;
  stop(timeoutMs: number): Promise<void>;
}

/** A started process: a job server, a web node, or both. */
export class Node {
  private readonly engine: Database;
  private readonly membership: Membership;
  private readonly processes: BackgroundProcess[] = [];
  private readonly server: JobServer | undefined;
  private unsubscribe: (() => void) | undefined;

  constructor(
    private readonly core: Core,
    surroundings: JobSurroundings,
    { contexts, concurrency, name, exitWhenHung, types: chosen }: NodeSettings,
  ) {
    const { database } = core;
    const settings = {
      ...core.settings,
      concurrency,
      exitWhenHung,
      metrics: core.metrics,
      logger: core.failureLog,
    };
    const isServer = contexts.includes(JobContext.Service);
    const queued = isServer ? chosen.filter((type) => !runsInProcess(type)) : [];
    const inProcess = contexts.includes(JobContext.InProcess) ? chosen.filter(runsInProcess) : [];
    const types = [...queued, ...inProcess].map((type) => type.no);

    const engine = database.share({ kind: 'prompt', connections: ENGINE_CONNECTIONS });
    const polls = engine.share({ kind: 'background', connections: POLL_CONNECTIONS });
    const chores = engine.share({ kind: 'background', connections: 1, timeoutMs: CHORE_TIMEOUT_MS });
    database.keepOneFromCalls();
    const dataVersions = dataVersionsOf(queued.filter((type) => type.dataVersion > 1));
    const node = { name, contexts, types, dataVersions, concurrency: isServer ? concurrency : 0 };
    const membership = new Membership(
      engine,
      { ...node, timeoutMs: settings.heartbeatTimeoutMs },
      settings.logger,
    );
    this.engine = engine;
    this.membership = membership;
    membership.on('beat', ({ hasFollowUps }) => hasFollowUps && core.followUps.wake());

    if (isServer) {
      const makerFor = (followsAlert: boolean) => (followsAlert ? core.forAlerts : core).maker;
      this.server = new JobServer(
        {
          engine,
          polls,
          database,
          makerFor,
          files: core.files,
          membership,
          types: queued,
          surroundings,
          keys: core.keys,
        },
        settings,
      );
      const slowChore = () =>
        engine.share({ kind: 'background', connections: 1, timeoutMs: VACUUM_TIMEOUT_MS });
      this.processes.push(
        this.server,
        new Scheduler(polls, types.slice(0, queued.length), settings),
        core.subscriptions.createKeeper(polls, settings.heartbeatTimeoutMs, settings.logger),
        createMaintenance(chores, settings.retention, settings.logger),
        createVacuum(slowChore(), settings.logger),
        createLookupIndexing(slowChore(), settings.logger),
        createRetention(chores, settings.retention, settings.logger),
        createFileSweeper(chores, settings.logger),
        core.eraser.createRescuer(chores),
        new AlertPublisher(chores, core.forAlerts.publisher, settings.logger),
      );
    }
    this.processes.push(
      createRegistrationKeeper(chores, [...queued, ...inProcess], settings.logger),
      createHealthWatch(chores, settings.logger),
    );
    if (isServer && core.bridge) {
      const { jobs } = createTenantServices(core, PLATFORM_TENANT_ID);
      this.processes.push(core.bridge.createProcess(core.publisher, jobs));
    }
    if (inProcess.length > 0) {
      this.processes.push(
        new InProcessRunner({ engine: polls, membership, types: inProcess, surroundings }, settings),
      );
    }
  }

  /** False between being presumed dead and joining again. */
  get hasJoined(): boolean {
    return this.membership.id !== undefined;
  }

  /** Starts nothing if the signal aborts first. */
  async start(signal: AbortSignal): Promise<void> {
    await addPartitions(this.engine, this.core.settings.retention);
    const { subscriptions, settings } = this.core;
    if (this.server) await subscriptions.store(this.engine, settings.heartbeatTimeoutMs);
    await Promise.all([this.membership.join(), this.core.listener.start()]);
    if (signal.aborted) return;
    this.unsubscribe = this.core.hints.subscribe((hint) => {
      for (const process of this.processes) process.hear?.(hint);
    });
    this.membership.start();
    for (const process of this.processes) process.start();
    this.core.writer.server = this.server;
  }

  async stop(timeoutMs: number): Promise<void> {
    const endsAt = performance.now() + timeoutMs;
    const workMs = timeoutMs * (1 - LEAVING_SHARE);
    await Promise.all(this.processes.map((process) => endsWithin(process.stop(workMs), timeoutMs)));
    this.unsubscribe?.();
    await endsWithin(this.membership.leave(), endsAt - performance.now());
    await this.engine.close(endsAt - performance.now());
  }
}
