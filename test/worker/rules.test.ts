import assert from 'node:assert/strict';
import fc from 'fast-check';
import { backoffMs, retryDelayMs } from '../../platform/execution/backoff.js';
import {
  keptSlots,
  loadOf,
  shareOut as shareOutWithin,
  SLOT,
  slotsForOneTenant,
} from '../../platform/worker/fair-share.js';
import { Rotation } from '../../platform/worker/rotation.js';

const check = (property: fc.IProperty<unknown>) => fc.assert(property, { seed: 20_270_102, numRuns: 300 });
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const SLOW = 1000;

/** On a node that keeps no slots from slow jobs. */
function shareOut(rotation, free, concurrency) {
  return shareOutWithin(rotation, free, concurrency, {
    open: Infinity,
    kept: 0,
    mayUseKept: () => false,
    mayUseLast: () => false,
  });
}

function storesOf(shapes) {
  const rotation = new Rotation();
  const stores = shapes.map(({ weight = 1, load = 0, runMs = SLOW, depth = Infinity }) => {
    const lane = { runMs, depth, bytes: 0 };
    return { weight, load, isKnown: true, turns: 0, lane, lanes: [lane], nextLane: () => lane };
  });
  for (const store of stores) rotation.add(store);
  return { rotation, stores };
}

describe('backoff', () => {
  it('grows with each attempt, stays within half to all of its step, and never passes an hour', () => {
    const jitter = fc.double({ min: 0, max: 1, noNaN: true });
    check(
      fc.property(fc.integer({ min: 1, max: 5000 }), jitter, (attempt, random) => {
        const wait = backoffMs(attempt, random);
        assert.ok(wait >= backoffMs(attempt, 1) / 2 && wait <= backoffMs(attempt, 1) && wait <= 3_600_000);
        assert.ok(backoffMs(attempt + 1, random) >= wait);
      }),
    );
    assert.deepEqual(
      [1, 2, 3].map((attempt) => backoffMs(attempt, 1)),
      [2000, 6000, 18_000],
    );
  });

  it('gives a storable delay whatever a policy returns', () => {
    check(
      fc.property(fc.oneof(fc.anything(), fc.double()), (value) => {
        const wait = retryDelayMs(() => value, 1, undefined);
        assert.ok(wait >= 0 && wait < 2 ** 42);
      }),
    );
  });
});

describe('fair share', () => {
  const concurrencies = fc.integer({ min: 1, max: 640 });
  const runTimes = fc.constantFrom(0, 0.05, 1, 10, 49, SLOW);
  const weights = fc.integer({ min: 1, max: 5 });

  it('uses all the free load, passes it by less than a job, and never gives one store every slot', () => {
    const shapes = fc.array(
      fc.record({ runMs: runTimes, weight: weights, depth: fc.constantFrom(1, 7, Infinity) }),
      { minLength: 1, maxLength: 30 },
    );
    check(
      fc.property(shapes, concurrencies, (shape, concurrency) => {
        const { rotation, stores } = storesOf(shape);
        const counts = shareOut(rotation, concurrency * SLOT, concurrency);
        const loads = stores.map(({ lane }) => (counts.get(lane) ?? 0) * loadOf(lane, concurrency));
        const ceiling = slotsForOneTenant(concurrency) * SLOT;

        assert.ok(sum(loads) >= Math.min(concurrency * SLOT, stores.length * ceiling));
        assert.ok(sum(loads) < (concurrency + 1) * SLOT);
        assert.ok(loads.every((load) => load < ceiling + SLOT));
        assert.ok(stores.every(({ load }) => load === 0));
      }),
    );
  });

  it('gives a kept slot only to a lane that may have one, and one at most to a slow lane', () => {
    const shapes = fc.array(fc.record({ runMs: runTimes, weight: weights }), { minLength: 1, maxLength: 30 });
    check(
      fc.property(shapes, concurrencies, fc.func(fc.boolean()), (shape, concurrency, isLetIn) => {
        const { rotation, stores } = storesOf(shape);
        const kept = keptSlots(concurrency);
        const lanes = stores.map(({ lane }) => lane);
        const mayUseKept = (lane) => isLetIn(lanes.indexOf(lane));
        const room = { open: 0, kept, mayUseKept, mayUseLast: () => false };
        const counts = shareOutWithin(rotation, kept * SLOT, concurrency, room);

        assert.equal(counts.size > 0, kept > 0 && lanes.some(mayUseKept));
        for (const [lane, count] of counts) assert.ok(mayUseKept(lane) && (lane.runMs < SLOW || count === 1));
      }),
    );
  });

  it('gives a slot to a store that holds the fewest', () => {
    check(
      fc.property(fc.array(fc.nat(8), { minLength: 1, maxLength: 12 }), (held) => {
        const { rotation, stores } = storesOf(held.map((slots) => ({ load: slots * SLOT })));
        const [[lane, count]] = shareOut(rotation, SLOT, 200);
        assert.deepEqual(
          [stores.find((store) => store.lane === lane).load, count],
          [Math.min(...held) * SLOT, 1],
        );
      }),
    );
  });

  it('starts jobs in proportion to weight when there are more stores than slots', () => {
    check(
      fc.property(fc.array(weights, { minLength: 1, maxLength: 20 }), (all) => {
        const { rotation, stores } = storesOf(all.map((weight) => ({ weight })));
        const starts = Array.from({ length: 3 * sum(all) }, () => [...shareOut(rotation, SLOT, 1).keys()][0]);
        for (const { lane, weight } of stores)
          assert.equal(starts.filter((each) => each === lane).length, 3 * weight);
      }),
    );
  });

  it('spreads a claim over more lanes when they are short', () => {
    const lanesAsked = (depth) => {
      const { rotation } = storesOf(Array.from({ length: 1000 }, () => ({ runMs: 0, depth })));
      return shareOut(rotation, 24 * SLOT, 24).size;
    };
    assert.deepEqual([Infinity, 10].map(lanesAsked), [48, 300]);
  });

  it('prefetches about 10 ms of work for each slot, and no slow job', () => {
    assert.deepEqual(
      [1, 10, 50, 20_000].map((runMs) => Math.floor(SLOT / loadOf({ runMs, bytes: 0 }, 24))),
      [10, 2, 1, 1],
    );
  });
});
