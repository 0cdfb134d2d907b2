// npx tsx test/bench/admin.ts
import { startThrowAwayCluster } from '../support/cluster.js';
import { printTimes, timeAdmin } from './admin-pages.js';
import { FINISHED, seedPlatform, STORES, WAITING } from './admin-seed.js';
import { secondsFor } from './tools.js';

// Only reads are timed, so the seeding need not be durable. Memory settings are PostgreSQL's defaults.
const cluster = await startThrowAwayCluster({ fsync: false, full_page_writes: false, max_wal_size: '4GB' });
try {
  const url = await cluster.newDatabase();
  const seconds = await secondsFor(() => seedPlatform(url));
  const [stores, finished, waiting] = [STORES, FINISHED, WAITING].map((count) => count.toLocaleString('en'));
  console.log(
    `${stores} stores, ${finished} finished jobs and ${waiting} waiting, seeded in ${seconds.toFixed(0)} s.`,
  );
  console.log('The big store has a tenth of them.');
  printTimes(await timeAdmin(url));
} finally {
  await cluster.remove();
}
