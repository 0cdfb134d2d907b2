import { defineJob, openPlatform } from '../product.js';
import { countdown, order, secondsFor, settleDatabase, sleep, times } from '../tools.js';

const JOBS = 3000;

export const outage = [
  {
    name: 'outage',
    title:
      "ten seconds of an outage under one store's 3,000 jobs, on three nodes, beside a store that has none",
    async run(url) {
      const integration = { id: 'erp', name: 'ERP' };
      const [others, backlog] = [countdown(JOBS), countdown(JOBS)];
      let isDown = true;
      let calls = 0;
      const execute = async ({ tenantId }) => {
        await sleep(1);
        if (tenantId === 'store-1') return others.tick();
        if (!isDown) return backlog.tick();
        calls += 1;
        throw new Error('connect ECONNREFUSED');
      };
      const job = defineJob(0, execute, { integration });
      const { platform, stores, sql } = await openPlatform(url, [job], 2);
      for (const { integrations, jobs } of stores) {
        await integrations.install(integration);
        await jobs.scheduleMany(job, times(JOBS, order));
      }
      const more = await Promise.all(times(2, () => openPlatform(url, [job], 0)));
      const nodes = [platform, ...more.map((node) => node.platform)];
      await settleDatabase(url);

      const tenSeconds = sleep(10_000);
      const otherSeconds = await secondsFor(async () => {
        await Promise.all(nodes.map((node) => node.start()));
        await others.reached;
      });
      await tenSeconds;
      isDown = false;
      const backSeconds = await secondsFor(() => backlog.reached);
      const [{ failed }] = await sql('SELECT count(*)::int AS failed FROM storejobs.history_failed');
      await Promise.all(nodes.map((node) => node.stop()));
      return {
        calls,
        'jobs failed': failed,
        "s for the other store's 3,000": otherSeconds,
        's from its end to the last job': backSeconds,
      };
    },
  },
];
