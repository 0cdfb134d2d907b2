import { join } from 'node:path';
import { startPrivateCluster } from '../../platform/host/private-database/private-cluster.js';
import { newClusterFolder } from './cluster.js';
import { queryOnce, runTool } from './postgres-tools.js';
import { until } from './until.js';

/** Starts a standby of a throw-away cluster. From then on, the primary's commits wait for it. */
export async function startStandby(primary, settings = {}) {
  const { folder, remove } = await newClusterFolder();
  await runTool(
    'pg_basebackup',
    `--dbname=${primary.url}`,
    `--pgdata=${join(folder, 'data')}`,
    '--write-recovery-conf',
    '--checkpoint=fast',
    '--no-sync',
    '--create-slot',
    '--slot=standby',
  );
  const options = {
    folder,
    settings: { max_connections: 200, wal_retrieve_retry_interval: '100ms', ...settings },
  };
  let cluster = await startPrivateCluster(options);

  await queryOnce(primary.url, "ALTER SYSTEM SET synchronous_standby_names = '*'");
  await queryOnce(primary.url, 'SELECT pg_reload_conf()');
  const synchronous = "SELECT FROM pg_stat_replication WHERE sync_state = 'sync'";
  await until(async () => (await queryOnce(primary.url, synchronous)).length > 0);

  return {
    url: cluster.url,
    /** Makes it a primary. Stop the old one first. */
    promote: () => queryOnce(cluster.url, 'SELECT pg_promote()'),
    stop: (mode) => cluster.stop(mode),
    async start() {
      cluster = await startPrivateCluster(options);
    },
    async remove() {
      await cluster.stop('immediate');
      await remove();
    },
  };
}
