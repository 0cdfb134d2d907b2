import { Logger, makeWorkerUtils, run } from 'graphile-worker';
import { waitUntil } from '../tools.js';

export async function open(connectionString, handler, worker = {}) {
  const logger = new Logger(() => () => {});
  const utils = await makeWorkerUtils({ connectionString, logger });
  await utils.migrate();
  const anyLeft = (client) => client.query('SELECT 1 FROM graphile_worker._private_jobs LIMIT 1');
  let runner;
  return {
    add: (_store, data) => utils.addJob('job', data),
    addMany: (_store, items) => utils.addJobs(items.map((payload) => ({ identifier: 'job', payload }))),
    async work(concurrency) {
      const taskList = { job: async (data) => handler(data) };
      const preset = { worker: { connectionString, concurrentJobs: concurrency, ...worker } };
      runner = await run({ taskList, logger, noHandleSignals: true, crontab: '', preset });
    },
    recorded: () => waitUntil(async () => (await utils.withPgClient(anyLeft)).rowCount === 0),
    async close() {
      await runner?.stop();
      await utils.release();
    },
  };
}

export function openTuned(connectionString, handler) {
  return open(connectionString, handler, {
    localQueue: { size: 500 },
    completeJobBatchDelay: 0,
    failJobBatchDelay: 0,
  });
}
