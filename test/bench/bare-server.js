// A job server with no TypeScript loader beside it, so that its memory is the product's own.
import { setTimeout as sleep } from 'node:timers/promises';
import pg from '../../node_modules/pg/lib/index.js';
import { createPlatform } from '../../dist/platform/index.js';

const [database, types, count, lines] = process.argv.slice(2);
const IDLE_SECONDS = 10;

let done = 0;
function logLongLines({ log }) {
  for (let line = 0; line < Number(lines); line += 1) log(`${line} `.padEnd(2000, 'x'));
}

const plugins = Array.from({ length: Number(types) }, (_, n) => ({
  jobTypeId: `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`,
  name: `Job ${n}`,
  execute: async (jobData) => {
    if (lines !== '0') logLongLines(jobData);
    done += 1;
  },
}));
const platform = await createPlatform({ database, plugins });

const began = performance.now();
await platform.start();
while (done < Number(count)) await sleep(5);
const seconds = (performance.now() - began) / 1000;

await sleep(1000);
let statements = 0;
pg.Client.prototype.query = new Proxy(Reflect.get(pg.Client.prototype, 'query'), {
  apply: (query, client, args) => ((statements += 1), Reflect.apply(query, client, args)),
});
await sleep(IDLE_SECONDS * 1000);

process.send({
  'MB at the peak': process.resourceUsage().maxRSS / 1024,
  'jobs/s': count / seconds,
  'statements/s when idle': statements / IDLE_SECONDS,
});
await platform.stop();
process.disconnect();
