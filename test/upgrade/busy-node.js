// A node of some build of the package, which schedules work without a pause until it is told to rest.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';

const [folder, database, name] = process.argv.slice(2);
const entry = createRequire(join(folder, 'package.json')).resolve('storejobs');
const { createPlatform } = await import(pathToFileURL(entry).href);

const report = (event) => new Promise((resolve) => process.send(event, resolve));
const complain = (fields, message) => void report({ problem: `${message}: ${fields.err?.message}` });
process.once('disconnect', () => process.exit());

const Work = {
  jobTypeId: '00000000-0000-4000-8000-000000000001',
  name: 'Work',
  description: 'Says that it ran.',
  subscriptions: [{ topic: 'work.wanted' }],
  async execute({ jobId, data }) {
    await report({ ran: jobId, data });
  },
};

const platform = await createPlatform({
  database,
  plugins: [Work],
  logger: { debug() {}, info() {}, warn: complain, error: complain },
}).catch(async ({ code, message }) => {
  await report({ refusal: { code, message } });
  process.exit();
});
await platform.tenants.add({ id: 'acme' });
// With few slots, a node leaves work for the other.
await platform.start({ name, concurrency: 2 });

const { jobs, events } = platform.forTenant('acme');
const data = { from: name };

/** Each makes jobs in its own way, and gives their ids. */
const CALLS = [
  () => jobs.scheduleMany(Work, [data, data, data]),
  async () => [await jobs.schedule(Work, data, { delayMs: 20 })],
  async (round) => [await jobs.schedule(Work, data, { key: `${name} ${round}` })],
  async () => [await jobs.schedule(Work, data, { orderKey: name })],
  () => events.publish('work.wanted', data),
  () => platform.knex.transaction((transaction) => jobs.scheduleMany(Work, [data], { transaction })),
  async () => {
    let member;
    const afterBatch = await jobs.batch(async (batch) => (member = await batch.schedule(Work, data)));
    return [member, await jobs.schedule(Work, data, { afterBatch })];
  },
];

let isResting = false;
async function keepBusy() {
  for (let round = 1; !isResting; round += 1) {
    const outcomes = await Promise.allSettled(CALLS.map((call) => call(round)));
    for (const { value, reason } of outcomes) {
      await report(reason ? { problem: `A call failed: ${reason.message}` } : { scheduled: value });
    }
    await sleep(20);
  }
  await report({ rests: true });
}
const busy = keepBusy();

async function obey(order) {
  isResting = true;
  await busy;
  if (order !== 'stop') return;
  await platform.stop();
  process.disconnect();
}
process.on('message', (order) => void obey(order));
await report({ up: true });
