// Part of the heartbeat thread, and so JavaScript too.
const LOOK_EVERY_MS = 200;
/** However short the grace time, a block this short is no sign of a hang. */
const LEAST_GRACE_MS = 1000;
/** A loop of promises lets go of the thread between its steps, so one glance can miss it. */
const GLANCES = 10_000;

/**
 * Finds out that the main thread is hung: a run has blocked it to the end of its timeout and then for the whole grace
 * time, or anything at all has for very long. Time is counted in looks, so a process that was frozen whole is not hung.
 */
export class HangWatch {
  isHung = false;
  /** For how long the main thread has owed an answer, if it does. @type {number | undefined} */
  #blockedMs;
  /** How much longer each run that has been seen during this block may hold the thread. @type {Map<string, number>} */
  #allowances = new Map();

  /**
   * @param {import('./heartbeat-thread.js').ThreadSettings} settings
   * @param {() => void} ping Asks the main thread for an answer.
   * @param {(run: { node: number, id: number } | undefined) => unknown} onHung
   */
  constructor(settings, ping, onHung) {
    this.settings = settings;
    this.ping = ping;
    this.onHung = onHung;
    if (settings.watchesForHangs) setInterval(() => this.#look(), LOOK_EVERY_MS);
  }

  mainThreadAnswered() {
    this.isHung = false;
    this.#blockedMs = undefined;
    this.#allowances.clear();
  }

  #look() {
    if (this.isHung) return;
    if (this.#blockedMs === undefined) {
      this.#blockedMs = 0;
      this.ping();
      return;
    }
    this.#blockedMs += LOOK_EVERY_MS;
    const culprit = this.#overdueRun();
    this.isHung = culprit !== undefined || this.#blockedMs >= this.settings.longestBlockMs;
    if (this.isHung) this.onHung(culprit);
  }

  #overdueRun() {
    const { isHeld, run } = this.settings.threadHolder;
    for (let glance = 1; Atomics.load(isHeld, 0) === 0; glance += 1) if (glance === GLANCES) return undefined;
    const [node = 0, id = 0, leftMs = 0] = run;
    const key = `${node} ${id}`;
    const known = this.#allowances.get(key);
    const graceMs = Math.max(this.settings.abortGraceMs, LEAST_GRACE_MS);
    const allowanceMs = known === undefined ? Math.max(leftMs, 0) + graceMs : known - LOOK_EVERY_MS;
    this.#allowances.set(key, allowanceMs);
    return allowanceMs <= 0 ? { node, id } : undefined;
  }
}
