import { Worker } from 'node:worker_threads';

// Node's own list leaves threads out, and a thread does not tell whether it keeps the process alive.
const threads = new Set<Worker>();
const unreferenced = new WeakSet<Worker>();
// A thread is announced a tick after it starts. This passes over the one that may just have compiled this file.
process.nextTick(() => {
  process.on('worker', (thread) => threads.add(thread.once('exit', () => threads.delete(thread))));
});
for (const method of ['ref', 'unref']) {
  const original = Worker.prototype[method];
  Worker.prototype[method] = function () {
    if (method === 'unref') unreferenced.add(this);
    else unreferenced.delete(this);
    original.call(this);
  };
}

/** The kind of each timer, socket, child process, thread or request that keeps this process alive. */
export function activeHandles(): string[] {
  const referenced = [...threads].filter((thread) => !unreferenced.has(thread));
  return [...process.getActiveResourcesInfo(), ...referenced.map(() => 'Worker')];
}
