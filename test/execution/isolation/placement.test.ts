import assert from 'node:assert/strict';
import { Placement } from '../../../platform/execution/isolation/placement.js';
import { Suspicions } from '../../../platform/execution/isolation/suspicions.js';

let keys = 0;
const quick = (tenantId, usedMs = 0) => ({ tenantId, key: ++keys, usedMs, type: { averageMs: 1 } });
const slow = (tenantId) => ({ ...quick(tenantId), type: { averageMs: 1000 } });
const guest = (...tasks) => ({ isOpen: true, tasks: new Map(tasks.map((task) => [task.key, task])) });
const blockedBy = (task) => ({ ...guest(task), isOpen: false, blocker: task });

/** The index of each task's guest, or -1 if it must wait. */
function place(guests, tasks, { maxProcesses = 8, suspicions = new Suspicions() } = {}) {
  const placement = new Placement(guests, maxProcesses, suspicions);
  return tasks.map((task) => {
    const chosen = placement.guestFor(task);
    chosen?.tasks.set(task.key, task);
    return guests.indexOf(chosen);
  });
}

describe("choosing a job's process", () => {
  it("keeps quick jobs together, but away from another store's long job", () => {
    assert.deepEqual(place([guest(), guest()], [quick('a'), quick('b')]), [0, 0]);
    assert.deepEqual(place([guest(quick('a', 500)), guest()], [quick('b'), quick('a')]), [1, 0]);
  });

  it('spreads slow jobs by store', () => {
    assert.deepEqual(place([guest(), guest()], [slow('a'), slow('b'), slow('a'), slow('b')]), [0, 1, 0, 1]);
  });

  it('gives a store that is blocking a process neither the last open one nor more than half of all', () => {
    const tasks = () => [quick('a'), quick('b')];
    assert.deepEqual(place([blockedBy(quick('a')), guest()], tasks()), [-1, 1]);
    assert.deepEqual(place([blockedBy(quick('a')), guest(), guest()], tasks()), [2, 1]);
    assert.deepEqual(place([blockedBy(quick('a')), guest(), guest()], tasks(), { maxProcesses: 3 }), [-1, 1]);
  });

  it('runs each suspect alone, and lets a process empty for one that waits', () => {
    const suspicions = new Suspicions();
    const suspects = [slow('a'), slow('a')];
    assert.equal(suspicions.culpritOf({ how: 'died' }, guest(...suspects).tasks), undefined);
    assert.deepEqual(place([guest(), guest(), guest()], [...suspects, slow('a')], { suspicions }), [2, 1, 0]);
    const busy = [guest(slow('b'), slow('b')), guest(slow('c'))];
    assert.deepEqual(place(busy, [suspects[0], slow('d')], { suspicions }), [-1, 0]);
  });
});
