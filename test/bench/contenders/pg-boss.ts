import { PgBoss } from 'pg-boss';
import { waitUntil } from '../tools.js';

export async function open(connectionString, handler) {
  const boss = new PgBoss({ connectionString, useListenNotify: true });
  await boss.start();
  await boss.createQueue('job', { notify: true });
  const active = () =>
    boss.getDb().executeSql("SELECT 1 FROM pgboss.job WHERE name = 'job' AND state = 'active' LIMIT 1");
  return {
    add: (_store, data) => boss.send('job', data),
    addMany: (_store, items) =>
      boss.insert(
        'job',
        items.map((data) => ({ data })),
      ),
    // Each worker handles a whole batch, so a few are enough to keep the cores busy, and more only contend.
    work: () =>
      boss.work('job', { batchSize: 500, burstWhenBatchFull: true, localConcurrency: 4 }, async (jobs) => {
        for (const { data } of jobs) await handler(data);
      }),
    recorded: () => waitUntil(async () => (await active()).rows.length === 0),
    close: () => boss.stop({ graceful: false }),
  };
}
