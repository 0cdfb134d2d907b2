import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { BIN } from '../served.js';
import { order, secondsFor, times } from '../tools.js';

/** Times whole commands, from the start of the process to its exit, with no node running. */
async function timeCommands(url, count) {
  const cwd = await mkdtemp(join(tmpdir(), 'storejobs-bench-'));
  const options = { cwd, env: { ...process.env, DATABASE_URL: url }, maxBuffer: Infinity };
  const run = (line) => promisify(execFile)(process.execPath, [BIN, ...line.split(' ')], options);
  async function seconds(line, expected) {
    return secondsFor(async () => assert.match((await run(line)).stdout, expected));
  }

  try {
    await writeFile(join(cwd, 'package.json'), '{}');
    await writeFile(join(cwd, 'orders.jsonl'), times(count, (n) => JSON.stringify(order(n))).join('\n'));
    for (const line of ['new plugin ship', 'migrate', 'stores add acme', 'plugins list']) await run(line);
    const all = new RegExp(` ${count.toLocaleString('en')} jobs`);
    return {
      's to schedule the file': await seconds('schedule ship --file orders.jsonl', all),
      's to list': await seconds('jobs list', /enqueued/),
      's to cancel all': await seconds('jobs cancel --all', all),
      's to schedule one': await seconds('schedule ship orderId=1', /Scheduled job/),
      's for --help': await seconds('--help', /Usage/),
    };
  } finally {
    await rm(cwd, { recursive: true });
  }
}

export const cli = [10, 100_000, 1_000_000].map((count) => ({
  name: `cli-${count}`,
  title: `commands on a file of ${count.toLocaleString('en')} jobs, each timed as a whole process`,
  run: (url) => timeCommands(url, count),
}));
