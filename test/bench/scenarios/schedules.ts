import { defineJob, openPlatform, storejobs } from '../product.js';
import { countdown, median, secondsFor, settleDatabase, sleep, times, waitUntil } from '../tools.js';

const { JobContext, JobSchedule } = storejobs;
const TYPES = 5;

function recurring(defaultSchedule, execute) {
  return times(TYPES, (n) =>
    defineJob(n, execute, { defaultSchedule, supportedContext: JobContext.Service }),
  );
}

function planned({ sql }) {
  return waitUntil(
    async () => (await sql('SELECT 1 FROM storejobs.schedules WHERE NOT planned LIMIT 1')).length === 0,
    100,
  );
}

async function startAndPlan(opened, url) {
  await opened.platform.start();
  await planned(opened);
  await settleDatabase(url);
}

/** What the scheduler's one statement costs when nothing is due. */
async function idleCost(url, stores) {
  const opened = await openPlatform(
    url,
    recurring(JobSchedule.cron('0 4 29 2 *'), () => {}),
    stores,
  );
  await startAndPlan(opened, url);
  const passes = [];
  for (let n = 0; n < 500; n += 1) {
    passes.push(
      await secondsFor(() => opened.sql("SELECT storejobs.due_schedules('{1,2,3,4,5}', 5000, '')")),
    );
  }
  // V8 tidies up after the planning for a while, which is no part of being idle.
  await sleep(20_000);
  const before = process.cpuUsage();
  await sleep(5000);
  const { user, system } = process.cpuUsage(before);
  await opened.platform.stop();
  return { 'ms a pass': median(passes) * 1000, "ms of the node's CPU a second": (user + system) / 5000 };
}

async function startUp(url) {
  await (await openPlatform(url, [], 10_000)).platform.stop();
  const plugins = recurring(JobSchedule.daily('03:00'), () => {});
  let opened;
  async function start() {
    opened = await openPlatform(url, plugins, 0);
    await opened.platform.start();
  }
  const first = await secondsFor(start);
  const planning = await secondsFor(() => planned(opened));
  await opened.platform.stop();
  const again = await secondsFor(start);
  await opened.platform.stop();
  return { 's the first time': first, 's more until all are planned': planning, 's the next time': again };
}

export const schedules = [
  { name: 'start-up', title: 'starting a node with 10,000 stores and 5 recurring plugins', run: startUp },
  {
    name: 'schedules-due',
    title: '50,000 schedules (10,000 stores × 5) due in the same second, on a node that also runs them',
    async run(url) {
      const stores = 10_000;
      await (await openPlatform(url, [], stores)).platform.stop();
      const due = new Date(Math.ceil(Date.now() / 1000) * 1000 + 8000);
      const cron = `${due.getUTCSeconds()} ${due.getUTCMinutes()} ${due.getUTCHours()} * * *`;
      const { tick, reached } = countdown(stores * TYPES);
      const opened = await openPlatform(url, recurring(JobSchedule.cron(cron), tick), 0);
      await startAndPlan(opened, url);
      if (Date.now() > due.getTime()) throw new Error('Setting up took past the due time.');

      await sleep(due.getTime() - Date.now());
      const anyDue = 'SELECT 1 FROM storejobs.schedules WHERE type = 5 AND due_at <= now() LIMIT 1';
      await waitUntil(async () => (await opened.sql(anyDue)).length === 0, 20);
      await waitUntil(
        async () => (await opened.sql(anyDue.replace('= 5', 'IN (1, 2, 3, 4)'))).length === 0,
        20,
      );
      const enqueuedMs = Date.now() - due.getTime();
      await reached;
      const ranMs = Date.now() - due.getTime();
      await opened.platform.stop();
      return { 's until all are enqueued': enqueuedMs / 1000, 's until all have run': ranMs / 1000 };
    },
  },
  {
    name: 'schedules-idle-50',
    title: 'the idle scheduler with 50 schedules',
    run: (url) => idleCost(url, 10),
  },
  {
    name: 'schedules-idle-50000',
    title: 'the idle scheduler with 50,000',
    run: (url) => idleCost(url, 10_000),
  },
];
