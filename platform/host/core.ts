import type { Middleware } from '../contract/middleware.js';
import type { IPlugin } from '../contract/plugin.js';
import { connectionSettings } from '../database/connection-settings.js';
import { Database } from '../database/database.js';
import { Hints } from '../database/hints.js';
import { Listener } from '../database/listener.js';
import { keepRoutines, prepareSchema } from '../database/migrate.js';
import { Eraser } from '../erasure/eraser.js';
import { markAsAlert } from '../events/alert-publisher.js';
import { Publisher } from '../events/publisher.js';
import { loadBridge } from '../events/rabbitmq/bridge.js';
import { Subscriptions } from '../events/subscriptions.js';
import { FailureLog } from '../execution/failure-log.js';
import { addDataPartitions } from '../maintenance/partitions.js';
import { EventLogs } from '../monitoring/event-log.js';
import { Metrics } from '../monitoring/metrics.js';
import { isJob } from '../plugins/check-plugin.js';
import { Registry } from '../plugins/registry.js';
import { BacklogLimit } from '../queue/backlog-limit.js';
import { DataChecker } from '../queue/data-checker.js';
import { FileStore } from '../queue/files/file-store.js';
import { JobMaker } from '../queue/job-maker.js';
import { JobWriter } from '../queue/job-writer.js';
import { KeyRing } from '../support/key-ring.js';
import { endsWithin } from '../support/time.js';
import { FollowUps } from '../workflows/follow-ups.js';
import { Replies } from '../workflows/replies.js';
import type { Settings } from './settings.js';

/** However many files are on their way, their chunks take turns on this many connections. */
const FILE_CONNECTIONS = 2;

/** What every process has, whether or not it starts. */
export type Core = Readonly<Awaited<ReturnType<typeof openCore>>>;

/** Connects, prepares the schema and registers the job types. */
export async function openCore(settings: Settings, plugins: readonly IPlugin[]) {
  const { logger } = settings;
  const bridge = settings.rabbitmq && (await loadBridge(settings.rabbitmq, logger));
  const connection = connectionSettings(settings.database);
  const database: Database = new Database(connection, settings.maxConnections, (news) =>
    hints.announce(news),
  );
  // With a share of their own, hints do not queue behind calls.
  const hints = new Hints(database.share({ kind: 'prompt', connections: 1 }), logger);
  try {
    await prepareSchema(connection, settings);
    const registry = await Registry.register(database, [...plugins.filter(isJob), ...(bridge?.jobs ?? [])]);
    // A client may store large data long before any node has started.
    if (registry.loaded.length > 0) await addDataPartitions(database);
    const subscriptions = new Subscriptions(registry.loaded);
    await subscriptions.store(database);
    const dataChecker = new DataChecker(settings.maxDataBytes);
    const writer = new JobWriter(database);
    const forFiles = database.share({
      kind: 'calls',
      connections: Math.min(FILE_CONNECTIONS, settings.maxConnections),
    });
    const files = new FileStore(forFiles, settings);
    const backlogLimit = new BacklogLimit(settings.maxBacklog);
    const makersWith = (middleware: readonly Middleware[]) => {
      const maker = new JobMaker(database, registry, dataChecker, middleware, files, backlogLimit);
      return { maker, publisher: new Publisher(database, dataChecker, maker, writer, registry.loaded) };
    };
    const listenOn = settings.listen ? connectionSettings(settings.listen) : connection;
    const listener = new Listener(settings.listen === false ? undefined : listenOn, hints, logger);
    return {
      settings,
      database,
      hints,
      listener,
      registry,
      keys: new KeyRing(settings.encryptionKeys),
      dataChecker,
      writer,
      files,
      ...makersWith(settings.middleware),
      /** For alerts, and for whatever their jobs go on to schedule or publish. */
      forAlerts: makersWith([...settings.middleware, markAsAlert]),
      metrics: new Metrics(database, registry.loaded, logger),
      failureLog: new FailureLog(logger),
      subscriptions,
      bridge,
      followUps: new FollowUps(database, hints, logger),
      replies: new Replies(database, hints, listener, settings),
      eventLogs: new EventLogs(database),
      eraser: new Eraser(database, settings),
      stopKeepingRoutines: keepRoutines(connection, settings),
    };
  } catch (error) {
    await database.close(0);
    throw error;
  }
}

/** Lets writes that were already asked for finish, within the time, and closes every connection. */
export async function closeCore(core: Core, timeoutMs: number): Promise<void> {
  const endsAt = performance.now() + timeoutMs;
  core.stopKeepingRoutines();
  core.replies.stop();
  const written = Promise.all([
    core.writer.flush(),
    core.eventLogs.flush(),
    core.listener.stop(),
    core.eraser.stop(),
  ]);
  await Promise.all([endsWithin(written, timeoutMs), core.bridge?.close(timeoutMs)]);
  await endsWithin(core.followUps.stop(), endsAt - performance.now());
  await endsWithin(core.hints.stop(), endsAt - performance.now());
  await core.database.close(endsAt - performance.now());
  core.failureLog.flush();
}
