import pg from 'pg';
import { defineJob, openPlatform } from '../product.js';
import { fromCallers, sql, STORES, waitUntil } from '../tools.js';

/**
 * Every workflow engine is opened with a workflow, which gets `run(name, work)` and `receive()`, and offers:
 *   add(count)          stores that many runs, and starts none
 *   work(concurrency)   starts running them
 *   recorded()          resolves when the ends of the runs that have returned are committed
 *   begin(n), send(id)  start one run and resolve when it waits in `receive`; send it its message
 *   close()
 */
export const ENGINES = { storejobs, dbos, openworkflow };

const none = (url, query) => waitUntil(async () => (await sql(url, `${query} LIMIT 1`)).length === 0, 10);

async function storejobs(url, workflow) {
  const job = defineJob(0, ({ step, data }) =>
    workflow({
      run: step.run,
      receive: () => step.waitForEvent('sent', { topic: 'parcel.*.sent', match: data }),
    }),
  );
  const { platform, stores, recorded } = await openPlatform(url, [job], STORES);
  return {
    add: (count) =>
      Promise.all(
        stores.map(({ jobs }) =>
          jobs.scheduleMany(
            job,
            Array.from({ length: count / STORES }, () => ({})),
          ),
        ),
      ),
    work: (concurrency) => platform.start({ concurrency }),
    recorded,
    async begin(n) {
      const id = await stores[n % STORES].jobs.schedule(job, { orderId: `${n}` });
      await waitUntil(async () => (await stores[n % STORES].jobs.whyWaiting(id))?.reason === 'event');
      return n;
    },
    send: (n) => stores[n % STORES].events.publish('parcel.dhl.sent', { orderId: `${n}` }),
    close: () => platform.stop(),
  };
}

/** The peers read the server's socket from the environment, since their URLs cannot name one. */
function withoutSocket(url) {
  const { host, port, user, database } = new pg.Client(url);
  Object.assign(process.env, { PGHOST: host, PGPORT: port, PGUSER: user, PGUSERNAME: user });
  return `postgres:///${database}`;
}

async function dbos(url, workflow) {
  const { DBOS } = await import('@dbos-inc/dbos-sdk');
  const steps = {
    run: (name, work) => DBOS.runStep(async () => work(), { name }),
    receive: () => DBOS.recv('sent', 600),
  };
  const registered = DBOS.registerWorkflow(() => workflow(steps), { name: 'order' });
  DBOS.setConfig({ name: 'bench', systemDatabaseUrl: url, logLevel: 'error', runAdminServer: false });
  await DBOS.launch();
  const queue = (options) =>
    DBOS.registerQueue('orders', { minPollingIntervalMs: 10, onConflict: 'always_update', ...options });
  return {
    // A queue that is not registered yet keeps its runs.
    add: (count) => fromCallers(8, count, () => DBOS.startWorkflow(registered, { queueName: 'orders' })()),
    work: (concurrency) => queue({ workerConcurrency: concurrency }),
    recorded: () => none(url, "SELECT FROM dbos.workflow_status WHERE status <> 'SUCCESS'"),
    begin: async () => (await DBOS.startWorkflow(registered)()).workflowID,
    send: (id) => DBOS.send(id, 'parcel', 'sent'),
    close: () => DBOS.shutdown(),
  };
}

async function openworkflow(url, workflow) {
  const [{ OpenWorkflow }, { BackendPostgres }] = await Promise.all([
    import('openworkflow'),
    import('openworkflow/postgres'),
  ]);
  const backend = await BackendPostgres.connect(withoutSocket(url));
  const engine = new OpenWorkflow({ backend });
  const defined = engine.defineWorkflow({ name: 'order' }, ({ step }) =>
    workflow({ run: (name, work) => step.run({ name }, work) }),
  );
  let worker;
  return {
    add: (count) => fromCallers(8, count, () => defined.run()),
    work: (concurrency) => (worker = engine.newWorker({ concurrency })).start(),
    recorded: () =>
      none(url, "SELECT FROM openworkflow.workflow_runs WHERE status IN ('pending', 'running')"),
    close: () => worker.stop().then(() => backend.stop()),
  };
}
