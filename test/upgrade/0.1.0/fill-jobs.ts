// The jobs, events and schedules in the dump. Each job has a label in its data, by which the test knows it.
import { createHash } from 'node:crypto';
import { batchInState, inState, times } from '../../support/platform.js';
import { until } from '../../support/until.js';
import { ID } from './plugins.js';

const HOUR_MS = 3_600_000;
/** The dump is restored as one to two days old, so an hour's wait has passed by then, and this one has not. */
const MONTH_MS = 30 * 24 * HOUR_MS;

/** 12 KB that do not compress, so that PostgreSQL stores them outside the row. */
const LARGE = times(140, (n) => createHash('sha512').update(`${n}`).digest('base64')).join('');
const AWKWARD = 'Çay & <b>茶</b> 🍵 \'single\' "double" \\ ? $1 \n\t\u0000 end';

/** What the plugins do while the dump is being made. */
export async function act({ data, checkpoint, progress, log, eventLog }, type) {
  if (type === 'import') {
    await checkpoint.save({ page: 2, cursor: AWKWARD });
    progress(2, 4, 'Page 2 of 4');
    log('Read page 1');
    log('Read page 2');
    await eventLog.write(`Began ${data.label}`, { category: 'Imports', eventType: 'Warning' });
  }
  if (data.act === 'hang') await new Promise(() => {});
  if (data.act === 'fail') throw Object.assign(new Error(`The supplier refused ${data.label}`), REFUSAL);
  return { by: '0.1.0', label: data.label };
}

/** A real stack would put the folders of whoever makes the dump into it. */
const REFUSAL = { code: 'E_REFUSED', stack: 'Error: The supplier refused\n    at execute (plugin.js:1:1)' };

/** Schedules a store's jobs, and keeps their ids by label in `ids`. */
export function labeller(jobs, ids) {
  return async function add(label, type, { state, data, ...options } = {}) {
    ids[label] = await jobs.schedule(type, { label, ...data }, options);
    if (state) await inState(jobs, ids[label], state);
    return ids[label];
  };
}

const SUCCEEDS = { state: 'succeeded' };
const FAILS = { state: 'failed', data: { act: 'fail' } };
const HANGS = { state: 'processing', data: { act: 'hang' } };

/** Jobs that end, or wait for a time. */
export async function addPlainJobs({ jobs }, ids) {
  const add = labeller(jobs, ids);
  await add('succeeded', ID.receipt, { ...SUCCEEDS, data: { token: 'tok-secret-1', note: AWKWARD } });
  await add('succeeded on another day', ID.receipt, SUCCEEDS);
  await add('succeeded large', ID.receipt, { ...SUCCEEDS, data: { large: LARGE } });
  await add('failed', ID.stock, FAILS);
  await add('failed large', ID.stock, { ...FAILS, data: { act: 'fail', large: LARGE } });
  await jobs.cancel(await add('cancelled', ID.receipt, { delayMs: HOUR_MS }));
  await add('due in an hour', ID.receipt, { delayMs: HOUR_MS, priority: -5 });
  await add('due in an hour large', ID.receipt, { delayMs: HOUR_MS, data: { large: LARGE } });
  await add('due in a month', ID.receipt, { delayMs: MONTH_MS });
  await add('keyed', ID.receipt, { delayMs: MONTH_MS, key: 'cart-7' });
  await add('within the rate', ID.supplier, SUCCEEDS);
  await add('over the rate', ID.supplier);

  const retrying = await add('retrying import', ID.import, { data: { act: 'fail' } });
  await until(async () => (await jobs.get(retrying)).errors.length === 1);
}

/** Jobs that are still running when the dump is taken, and those that wait for them. */
export async function addRunningJobs({ jobs }, ids) {
  const add = labeller(jobs, ids);
  const running = await add('running import', ID.import, HANGS);
  await until(async () => (await jobs.get(running)).logs.length === 2);
  await add('running large', ID.receipt, { ...HANGS, data: { act: 'hang', large: LARGE } });
  await jobs.cancel(await add('being cancelled', ID.receipt, HANGS));
  await add('old price', ID.stock, { ...HANGS, key: 'price' });

  const child = await add('child', ID.receipt, { after: running, data: { large: LARGE } });
  await add('grandchild', ID.receipt, { after: child, runIf: 'ended' });
  await add('child of the failed', ID.receipt, { after: ids['failed'] });

  const orderKey = 'stock-A-1';
  await add('turn 1', ID.stock, { ...FAILS, orderKey });
  await add('turn 2', ID.stock, { ...HANGS, orderKey });
  await add('turn 3', ID.receipt, { orderKey, priority: -10 });
  await add('turn 4', ID.stock, { orderKey, priority: 10 });
}

/** A batch in each state. Gives their ids by name. */
export async function addBatches({ jobs }, ids) {
  const batches = {};
  async function addBatch(name, state, members, options = {}) {
    const fill = async (batch) => {
      for (const [n, { act, delayMs }] of members.entries()) {
        const label = `${name} ${n + 1}`;
        ids[label] = await batch.schedule(ID.stock, { label, ...(act && { act }) }, { delayMs });
      }
    };
    batches[name] = await jobs.batch(fill, { name, ...options });
    await batchInState(jobs, batches[name], state);
    return batches[name];
  }

  await addBatch('succeeded batch', 'succeeded', [{}, {}]);
  await addBatch('failed batch', 'failed', [{}, { act: 'fail' }]);
  const cancelled = await addBatch('cancelled batch', 'processing', [{ delayMs: HOUR_MS }]);
  await jobs.cancelBatch(cancelled);
  await batchInState(jobs, cancelled, 'cancelled');
  const open = await addBatch('open batch', 'processing', [{}, { act: 'hang' }, { delayMs: HOUR_MS }]);
  await until(async () => (await jobs.getBatch(open)).succeeded === 1);
  await inState(jobs, ids['open batch 2'], 'processing');
  const awaiting = await addBatch('awaiting batch', 'awaiting', [{}], { afterBatch: open });
  await labeller(jobs, ids)('after the batches', ID.receipt, { afterBatch: awaiting });
  return batches;
}

/** Call this once the store can start no more jobs. */
export async function addEnqueuedJobs({ jobs, events }, ids) {
  const add = labeller(jobs, ids);
  await add('enqueued', ID.receipt, { priority: 7, data: { token: 'tok-secret-2', note: AWKWARD } });
  await add('enqueued large', ID.receipt, { data: { large: LARGE } });
  await add('new price', ID.stock, { key: 'price' });
  await add('child of the succeeded', ID.receipt, { after: ids['succeeded'], state: 'enqueued' });

  const paid = { label: 'invoice', card: 'card-secret-3' };
  [ids['invoice']] = await events.publish('order.web.paid', paid, { idempotencyKey: 'paid-1001' });
  const parcel = { exchange: 'parcels', headers: { abroad: 'yes', carrier: 'post' } };
  [ids['customs']] = await events.publish('parcel.sent', { label: 'customs', large: LARGE }, parcel);
  await events.publish('nobody.listens', { note: AWKWARD });
}

/** Overrides, pauses, a schedule of the store's own and a run by hand. */
export async function changeSchedules(acme, globex, ids) {
  await acme.schedules.set(ID.report, { kind: 'daily', time: '09:30' });
  ids['report by hand'] = await acme.schedules.trigger(ID.report);
  await inState(acme.jobs, ids['report by hand'], 'succeeded');
  const nightly = { kind: 'cron', expression: '45 23 * * *', timeZone: 'Asia/Kolkata' };
  await acme.schedules.addOrUpdate('nightly-stock', ID.stock, nightly, { label: 'nightly stock' });

  await globex.schedules.set(ID.report, { kind: 'weekly', days: ['mon', 'thu'], time: '18:00' });
  await globex.schedules.pause(ID.report);
  await globex.schedules.pause(ID.tidy, { until: new Date(Date.now() + MONTH_MS) });
}
