import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineJob } from '../support/platform.js';

export const STORE_CAP = 4;
const TYPE_LIMITS = [undefined, { concurrency: 2 }, { globalConcurrency: 3 }];

/** What the test has asked for and seen, and the rules that every start of a job must keep. */
export class Model {
  /** By id: `{ store, mayBeCancelled, mustBeCancelled }`. */
  jobs = new Map();
  /** By id: `{ store, members }`. */
  batches = new Map();
  violations = [];
  types = TYPE_LIMITS.map((limits) =>
    defineJob(undefined, { limits, retry: { maxAttempts: 2, delayMs: 2 } }),
  );
  #runs = new Set();
  #successes = new Map();
  #lastInOrder = new Map();

  /** The plugins for one worker. Once it `isDead`, what its jobs still do no longer counts. */
  pluginsFor(worker) {
    return this.types.map((type, index) => ({
      ...type,
      execute: (jobData) => this.#run(worker, index, jobData),
    }));
  }

  successesOf(id) {
    return this.#successes.get(id) ?? 0;
  }

  async #run(worker, type, { jobId, tenantId: store, data, attempt, parent }) {
    const run = { worker, type, store, order: data.orderKey && `${store} ${data.orderKey}` };
    if (!worker.isDead) {
      try {
        this.#checkStart(run, jobId, data, parent);
      } catch (error) {
        this.violations.push(`Job ${jobId}: ${error.message}`);
      }
    }
    this.#runs.add(run);
    await sleep(Number(data.ms));
    this.#runs.delete(run);
    if (attempt <= Number(data.failures)) throw new Error('As planned');
    this.#successes.set(jobId, this.successesOf(jobId) + 1);
  }

  #checkStart({ type, store, order }, jobId, data, parent) {
    const running = (isIt) => [...this.#runs].filter((run) => !run.worker.isDead && isIt(run)).length;
    if (store === 'acme')
      assert.ok(running((run) => run.store === store) < STORE_CAP, "passed the store's cap");
    if (type === 1)
      assert.ok(running((run) => run.type === 1 && run.store === store) < 2, 'passed its concurrency');
    if (type === 2) assert.ok(running((run) => run.type === 2) < 3, 'passed its global concurrency');
    if (order) {
      assert.equal(
        running((run) => run.order === order),
        0,
        'overlapped under its ordering key',
      );
      assert.ok(Number(jobId) >= (this.#lastInOrder.get(order) ?? 0), 'started out of order');
      this.#lastInOrder.set(order, Number(jobId));
    }
    if (data.needs) {
      assert.equal(parent?.state, 'succeeded', 'started although its parent had not succeeded');
      for (const id of this.batches.get(data.needs)?.members ?? [data.needs]) {
        assert.ok(this.successesOf(id) > 0, `started before job ${id} had succeeded`);
      }
    }
  }
}
