import { execFile } from 'node:child_process';
import { createWriteStream } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import copy, { bytes, drain } from '../guests/files.js';
import { defineJob, openPlatform } from '../product.js';
import { BIN, serve } from '../served.js';
import { median, secondsFor, settleDatabase, sleep } from '../tools.js';

const MB = 1024 * 1024;
const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const node = (args, options = {}) => promisify(execFile)(process.execPath, args.map(String), options);
const ownPeakKb = () => process.resourceUsage().maxRSS;
const idle = defineJob(0, () => {});

async function throughLibrary({ jobs }, size) {
  let id;
  const writing = await secondsFor(
    async () => (id = await jobs.schedule(idle, {}, { files: { file: bytes(size) } })),
  );
  return {
    seconds: [writing, await secondsFor(() => drain(jobs.readFile(id, 'file'), size))],
    peakKb: ownPeakKb(),
  };
}

function inJob({ jobs }, size) {
  return jobs.request(copy.jobTypeId, { size: String(size) }, { timeoutMs: 600_000 });
}

/** The client is another process, so the memory is the server's. The file comes back by the API, or else by the page. */
function overHttp(downloadPath) {
  return async ({ origin, headers }, size) => {
    const client = (path, ...more) =>
      node([pathOf('../file-client.js'), origin + path, size, headers, ...more]);
    let id;
    const writing = await secondsFor(
      async () => (id = (await client('/api/v1/jobs', idle.jobTypeId)).stdout.trim()),
    );
    const reading = await secondsFor(() => client(`${downloadPath}/${id}/files/file`));
    return { seconds: [writing, reading], peakKb: ownPeakKb() };
  };
}

async function byCommands({ url, cwd }, size) {
  const report =
    'data:text/javascript,process.on("exit",()=>console.error(`peak ${process.resourceUsage().maxRSS}`))';
  const options = { cwd, env: { ...process.env, DATABASE_URL: url } };
  const runs = [];
  const run = async (...args) =>
    runs.push(await node(['--import', report, BIN, ...args, '--json', '-s', 'store-0'], options));
  const writing = await secondsFor(() => run('schedule', idle.jobTypeId, '--attach', `file=${size}`));
  const reading = await secondsFor(() => run('jobs', 'download', JSON.parse(runs[0].stdout).ids[0]));
  return {
    seconds: [writing, reading],
    peakKb: Math.max(...runs.map(({ stderr }) => Number(/peak (\d+)/.exec(stderr)[1]))),
  };
}

const WAYS = {
  library: throughLibrary,
  job: inJob,
  'isolated job': inJob,
  API: overHttp('/api/v1/jobs'),
  page: overHttp('/manage/monitor/jobs/stores/store-0/jobs'),
  'command line': byCommands,
};

/** Until the work ends, another store asks for one job's result after another. Gives their times in order of size. */
async function latenciesDuring(work, { jobs }) {
  let isOver = false;
  const ending = work.finally(() => (isOver = true));
  const all = [];
  while (!isOver) {
    all.push(1000 * (await secondsFor(() => jobs.request(idle))));
    await sleep(10);
  }
  await ending;
  return all.sort((a, b) => a - b);
}

async function measure(url, way, size) {
  const plugin = way === 'isolated job' ? { source: pathOf('../guests/files.js'), isolated: {} } : copy;
  const { platform, stores } = await openPlatform(url, [idle, plugin], 2);
  await platform.start();
  const cwd = await mkdtemp(join(tmpdir(), 'storejobs-bench-'));
  try {
    await writeFile(join(cwd, 'package.json'), '{}');
    for (const each of way === 'command line' ? [1000, size] : [])
      await pipeline(bytes(each), createWriteStream(join(cwd, String(each)), { flush: true }));
    const setting = { url, cwd, jobs: stores[0].jobs, ...(await serve(platform)) };
    await settleDatabase(url);
    const atRest = await latenciesDuring(sleep(1000), stores[1]);
    const small = await WAYS[way](setting, 1000);
    const nodeKb = ownPeakKb();

    const moving = WAYS[way](setting, size);
    const meanwhile = await latenciesDuring(moving, stores[1]);
    const { seconds, peakKb } = await moving;
    const p99 = (sorted) => sorted[Math.floor(sorted.length * 0.99)];
    return {
      's to store': seconds[0],
      's to read': seconds[1],
      'MB more than for 1 KB':
        Math.max(peakKb - small.peakKb, way === 'isolated job' ? ownPeakKb() - nodeKb : 0) / 1024,
      'ms to store and read 1 KB': 1000 * (small.seconds[0] + small.seconds[1]),
      'ms for another job': median(meanwhile),
      'ms at p99': p99(meanwhile),
      'ms at rest': median(atRest),
      'ms at rest, p99': p99(atRest),
    };
  } finally {
    await rm(cwd, { recursive: true });
    await platform.stop();
  }
}

export const files = [200, 1024].map((megabytes) => ({
  name: `file-${megabytes}`,
  title: `a file of ${megabytes} MB that does not compress is stored and read, while another store's jobs run`,
  contenders: Object.keys(WAYS),
  lowerIsBetter: true,
  run: (url, way) => measure(url, way, megabytes * MB),
}));
