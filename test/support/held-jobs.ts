/** Gives an `execute` whose jobs run until the test releases them, or their signals abort. */
export function heldJobs() {
  const running = new Set();
  const started = [];
  const runsOf = (tenantId) =>
    [...running].filter((run) => tenantId === undefined || run.tenantId === tenantId);

  function execute({ tenantId, signal }) {
    return new Promise((resolve) => {
      const run = { tenantId, end: () => (running.delete(run), resolve(undefined)) };
      running.add(run);
      started.push(tenantId);
      signal.addEventListener('abort', run.end);
    });
  }

  return {
    execute,
    /** The store of each job that has started, in order. */
    started,
    /** How many are running, in one store or in all. */
    count: (tenantId?) => runsOf(tenantId).length,
    /** Lets the oldest of a store's running jobs end. By default, all jobs of all stores. */
    release(tenantId?, count = Infinity) {
      for (const run of runsOf(tenantId).slice(0, count)) run.end();
    },
  };
}
