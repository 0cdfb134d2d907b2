import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Slots } from '../../platform/worker/slots.js';
import { useProcessClock } from '../support/process-clock.js';

const NONE_KEPT = { mayUseLast: () => true, holdsBack: () => false, add() {}, remove() {} };

describe('a prefetched job', () => {
  const stopClock = useProcessClock();

  /** What becomes of a job that gets the only slot after this long. */
  async function fateAfter(ms) {
    const clock = stopClock();
    const lane = { share: { running: 0, weight: 1, load: 0 }, running: 0, runMs: 1, bytes: 0, observe() {} };
    const [first, second] = [1, 2].map((id) => ({ id, lane, priority: 0, load: 0 }));
    const fates = new Map();
    const slots = new Slots(1, NONE_KEPT, {
      run: (job) => fates.set(job, 'started'),
      ran() {},
      ended: (job, { kind }) => fates.set(job, kind),
    });
    slots.add([first, second]);
    clock.advance(ms);
    slots.end(first, { kind: 'succeeded' });
    await nextTurn();
    return fates.get(second);
  }

  it('starts when a slot is free, unless the process has stood still and may have lost it', async () => {
    assert.deepEqual([await fateAfter(50), await fateAfter(1500)], ['started', 'released']);
  });
});
