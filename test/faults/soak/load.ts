import { setTimeout as sleep } from 'node:timers/promises';
import { isStoreJobsError } from '../../../platform/contract/errors.js';
import { times } from '../../support/platform.js';
import { until } from '../../support/until.js';
import { fileFor } from './file-job.js';
import { dataFor, FILED, ISOLATED, LIMITED, MAX_ATTEMPTS, PLAIN, STEPPED, TRANSACTIONAL } from './jobs.js';
import { byWeight } from './random.js';

const CALLERS = 8;
/** After an outage the load makes up for lost time, at this many times its rate. */
const CATCH_UP = 1.5;

/** How often each kind of call is made. */
const MIX = byWeight({
  plain: 4,
  slow: 1,
  delayed: 1,
  retried: 1,
  keyed: 2,
  ordered: 1,
  limited: 1,
  chain: 2,
  batch: 2,
  transactional: 2,
  stepped: 2,
  filed: 1,
});

/** For workers that run the isolated source. */
export const MIX_WITH_ISOLATED = [...MIX, 'isolated'];

/** The kinds of call. */
export const KINDS = [...new Set(MIX)];

/** Schedules a mix of jobs at a steady rate, and remembers each that the platform has acknowledged. */
export class Load {
  /** `{ id, token }`. A job that a later call may have replaced has no token. */
  acknowledged = [];
  /** How many jobs have been acknowledged, by kind. */
  counts = {};
  /** Calls that rejected because the database was out of reach. */
  refused = 0;
  /** Any other rejection. */
  errors = [];
  #platform;
  #stores;
  #random;
  #tokens = 0;
  #calling;
  #isOn = false;
  /** Calls that waiting jobs depend on, and that may not have got through. */
  #owed = new Set();

  constructor(platform, stores, random) {
    this.#platform = platform;
    this.#stores = stores;
    this.#random = random;
  }

  start(jobsPerSecond, mix = MIX) {
    const began = performance.now();
    const before = this.acknowledged.length;
    let nextAt = began;
    const keepCalling = async () => {
      while (this.#isOn) {
        const dueAt = Math.max(nextAt, began + (1000 * (this.acknowledged.length - before)) / jobsPerSecond);
        if (dueAt > performance.now()) {
          await sleep(20);
          continue;
        }
        const count = await this.#call(this.#random.pick(mix));
        nextAt = Math.max(nextAt, performance.now() - 100) + (1000 * count) / jobsPerSecond / CATCH_UP;
      }
    };
    this.#isOn = true;
    this.#calling = Promise.all(Array.from({ length: CALLERS }, keepCalling));
  }

  async stop() {
    this.#isOn = false;
    await this.#calling;
    for (const call of this.#owed) {
      this.#owed.delete(call);
      await until(
        () =>
          call().then(
            () => true,
            () => false,
          ),
        { what: 'a call that is owed' },
      );
    }
  }

  async #call(kind) {
    const { jobs, events } = this.#platform.forTenant(this.#random.pick(this.#stores));
    let count = 0;
    const acknowledge = (ids, data) => {
      ids.forEach((id, index) => this.acknowledged.push({ id, token: data[index].token }));
      this.counts[kind] = (this.counts[kind] ?? 0) + ids.length;
      count += ids.length;
      return ids;
    };
    const add = async (type, data, options?) =>
      acknowledge(await jobs.scheduleMany(type, data, options), data);
    try {
      await this.#calls(jobs, events, add, acknowledge)[kind]();
    } catch (error) {
      if (error.code === 'database_unavailable') this.refused += 1;
      else this.errors.push(`A ${kind} call rejected: ${error.message}`);
      await sleep(100);
    }
    return count;
  }

  #calls(jobs, events, add, acknowledge) {
    const upTo = (most) => `${Math.round(this.#random.between(1, most))}`;
    const some = (count, more = (_index) => ({})) =>
      times(count, (index) => ({ ...dataFor(`${(this.#tokens += 1)}`), ...more(index) }));
    const taking = (count, mostMs) => some(count, () => ({ ms: upTo(mostMs) }));

    const withFile = async (type) => {
      const [data] = some(1);
      acknowledge([await jobs.schedule(type, data, { files: { given: fileFor(data.token) } })], [data]);
    };

    return {
      filed: () => withFile(FILED),
      isolated: () => withFile(ISOLATED),
      plain: () => add(PLAIN, some(100)),
      slow: () => add(PLAIN, taking(3, 1000)),
      delayed: () => {
        const delayMs = upTo(1000);
        const data = some(40, () => ({ delayMs }));
        return add(PLAIN, data, { delayMs: Number(delayMs) });
      },
      retried: () => {
        const data = some(20, (index) => ({ failures: `${index === 0 ? MAX_ATTEMPTS : 1}` }));
        return add(PLAIN, data);
      },
      keyed: async () => {
        const versions = taking(3, 20);
        const options = { key: versions[0].token, onDuplicate: 'replace' };
        const ids = [];
        for (const data of versions) ids.push(await jobs.schedule(PLAIN, data, options));
        const earlier = [...new Set(ids)].filter((id) => id !== ids.at(-1));
        acknowledge([ids.at(-1), ...earlier], [versions.at(-1), {}, {}]);
      },
      ordered: () => add(PLAIN, taking(6, 5), { orderKey: upTo(2) }),
      limited: () => add(LIMITED, taking(10, 20)),
      chain: async () => {
        const [first] = await add(PLAIN, taking(1, 100));
        const [second] = await add(PLAIN, some(3), { after: first });
        await add(PLAIN, some(1), { after: second });
      },
      batch: async () => {
        const [members, next] = [[...some(29), ...taking(1, 100)], some(1)];
        const ids = await this.#inTransactionOrNot(async (options) => {
          let memberIds;
          const fill = async (batch) => (memberIds = await batch.scheduleMany(PLAIN, members));
          const afterBatch = await jobs.batch(fill, options);
          return [...memberIds, await jobs.schedule(PLAIN, next[0], { ...options, afterBatch })];
        });
        acknowledge(ids, [...members, ...next]);
      },
      transactional: () => add(TRANSACTIONAL, taking(4, 200)),
      // The events come at about the time that the jobs park. One job then fails, and one is cancelled instead.
      stepped: async () => {
        const fates = [{}, { failures: `${MAX_ATTEMPTS}` }, { cancelled: 'true' }];
        const data = some(3, (index) => ({ ms: upTo(20), ...fates[index] }));
        const answer = async () => {
          await this.#inTransactionOrNot(async (options) => {
            for (const { token } of data.slice(0, 2))
              await events.publish('parcel.dhl.sent', { token }, options);
          });
          const listed =
            ids ??
            (await jobs.list({ job: STEPPED, search: data[2].token })).jobs
              .filter((job) => job.data.token === data[2].token)
              .map(({ id }) => id);
          if (listed.length > 0) await jobs.cancel(listed.at(-1));
        };
        let ids;
        this.#owed.add(answer);
        ids = await add(STEPPED, data);
        await sleep(Number(upTo(40)));
        await answer();
        this.#owed.delete(answer);
      },
    };
  }

  async #inTransactionOrNot(write) {
    if (this.#random.pick([true, false])) return write({});
    try {
      return await this.#platform.knex.transaction((transaction) => write({ transaction }));
    } catch (error) {
      // Knex reports in its own words that it could not connect, begin or commit.
      throw isStoreJobsError(error) ? error : Object.assign(error, { code: 'database_unavailable' });
    }
  }
}
