/**
 * Call this inside a `describe`. It gives a function that stops `performance.now` until the test ends. Job servers
 * in this process measure jobs by it, so a job is then as quick or as slow as the test says, however busy the
 * machine is. Timers still fire.
 */
export function useProcessClock() {
  afterEach(() => {
    // The real method is on the prototype.
    delete performance.now;
  });

  return function stopClock() {
    let now = performance.now();
    performance.now = () => now;
    return { advance: (ms) => void (now += ms) };
  };
}
