import { Soak } from './soak.js';

/** So that what takes half a minute on default settings takes a moment. */
const QUICK = {
  options: { heartbeatTimeoutMs: 1500, pollIntervalMs: 100, shutdownTimeoutMs: 1000 },
  // The machine itself does not crash, so what PostgreSQL has written is safe without a sync.
  serverSettings: { fsync: false, full_page_writes: false },
};

class ShortSoak extends Soak {
  start(settings) {
    return super.start({ ...QUICK, ...settings });
  }
}

/** Call this inside a `describe`. It gives a soak to start, which is removed after the last test. */
export function shortSoak() {
  const soak = new ShortSoak();
  after(() => soak.remove());
  return soak;
}
