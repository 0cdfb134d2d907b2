import { fork } from 'node:child_process';
import { once } from 'node:events';
import { startThrowAwayCluster } from '../../support/cluster.js';
import { defineJob, openPlatform } from '../product.js';
import { order, settleDatabase, sleep, times } from '../tools.js';

const WAITING = 10_000;

/** The 99th percentile, in milliseconds, of the time from scheduling a job to its start, until `work` ends. */
async function latencyDuring(work, store, job, starts) {
  const waits = [];
  let isOver = false;
  const stop = () => (isOver = true);
  work.then(stop, stop);
  while (!isOver) {
    const began = performance.now();
    const started = new Promise((resolve) => starts.set(store, resolve));
    await store.jobs.schedule(job);
    await started;
    waits.push(performance.now() - began);
    await sleep(20);
  }
  return waits.sort((a, b) => a - b)[Math.floor(waits.length * 0.99)];
}

/** Schedules about 100 jobs a second until the store has moved. */
async function keepBusy(store, job) {
  for (let n = 0; ; n += 1) {
    const refusal = await store.jobs.schedule(job, order(n)).catch((error) => error);
    if (refusal.code === 'tenant_moved') return;
    await sleep(10);
  }
}

function scenario(name, finished) {
  return {
    name,
    title: `a store with ${finished.toLocaleString('en')} finished and 10,000 waiting jobs moves to another cluster, while it runs about 100 a second`,
    lowerIsBetter: true,
    async run(url) {
      const cluster = await startThrowAwayCluster();
      const starts = new Map();
      const job = defineJob(0, () => {});
      const probeFor = (store) => defineJob(1, () => starts.get(store())?.());
      const probes = [probeFor(() => old.stores[1]), probeFor(() => fresh.stores[0])];
      const old = await openPlatform(url, [job, probes[0]], 2);
      const fresh = await openPlatform(cluster.url, [probes[1], job], 0);
      await fresh.platform.tenants.add({ id: 'neighbour' });
      fresh.stores.push(fresh.platform.forTenant('neighbour'));

      await old.stores[0].jobs.scheduleMany(job, times(WAITING, order), { delayMs: 3_600_000 });
      await old.sql(
        `SELECT storejobs.add_past_partition(now() - n * interval '1 day') FROM generate_series(1, 7) n`,
      );
      await old.sql(`
        INSERT INTO storejobs.history
        SELECT nextval('storejobs.job_ids'), at, at, tenant, type, 1, 0, json_build_object('orderId', n::text), NULL,
               'succeeded', at, at, NULL, NULL
        FROM (SELECT tenant, type FROM storejobs.scheduled LIMIT 1) store, generate_series(1, ${finished}) n,
          LATERAL (SELECT now() - (1 - n::float8 / ${finished}) * interval '6 days' - interval '1 hour' AS at) time`);
      await settleDatabase(url);
      await Promise.all([old.platform.start(), fresh.platform.start()]);
      const busy = keepBusy(old.stores[0], job);
      const latencies = (work) =>
        Promise.all([
          latencyDuring(work, old.stores[1], probes[0], starts),
          latencyDuring(work, fresh.stores[0], probes[1], starts),
        ]);
      const before = await latencies(sleep(4000));

      const mover = fork(new URL('../mover.js', import.meta.url), [url, cluster.url], { execArgv: [] });
      const moved = once(mover, 'message');
      const during = await latencies(moved);
      const [{ pauseMs, heldMs, seconds, megabytes }] = await moved;
      await busy;
      await Promise.all([old.platform.stop(), fresh.platform.stop()]);
      await cluster.remove();
      return {
        'ms paused': pauseMs,
        'ms with no job started': heldMs,
        's in all': seconds,
        'MB at most': megabytes,
        "ms p99 of an old neighbour's job before": before[0],
        'ms meanwhile': during[0],
        "ms p99 of a new neighbour's job before": before[1],
        'ms meanwhile there': during[1],
      };
    },
  };
}

export const move = [scenario('move-small', 100_000), scenario('move-million', 1_000_000)];
