// A job whose code has gone on after it was parked stays in its slot for a while before it is parked again.

/** What a job that came late for its step is given next time, beyond twice what it needed. */
const MARGIN_MS = 50;
/** How long a job stays once processes keep dying after it has been parked: at first, and at most. */
const FIRST_STAY_MS = 1000;
const LONGEST_STAY_MS = 5 * 60_000;
/** A job that only waits must not time out, so it is parked when it has used this much of its timeout. */
const SHARE_OF_TIMEOUT = 0.75;

/** What is stored of a job's earlier runs. */
export interface Lingering {
  readonly ms: number;
  /** How many processes in a row have died while the job was parked in them, and its code may have been going on. */
  readonly deaths: number;
}

/** A run's timeout, and how much of that had gone when the job last called a step or got an outcome. */
export interface RunTime {
  readonly timeoutMs: number;
  readonly usedMs: number;
}

/** How long later runs are to stay, if the job's code went on after it had been quiet for `quietMs`. */
export function lingerMsAfter(quietMs: number, { timeoutMs, usedMs }: RunTime): number {
  const latestMs = SHARE_OF_TIMEOUT * timeoutMs;
  // Code that is still busy by then would be parked and woken for ever, so its job stays until it ends or times out.
  return usedMs + quietMs > latestMs ? 2 * timeoutMs : Math.min(2 * quietMs + MARGIN_MS, latestMs);
}

/**
 * How long a job must be quiet before it is parked. Code that kills its process afterwards would be replayed for ever,
 * so from the second death on the job stays longer each time, until a death counts against its attempt.
 */
export function stayMs({ ms, deaths }: Lingering, { timeoutMs, usedMs }: RunTime): number {
  if (ms > timeoutMs) return ms;
  const afterDeathsMs = deaths < 2 ? 0 : Math.min(FIRST_STAY_MS * 4 ** (deaths - 2), LONGEST_STAY_MS);
  return Math.min(Math.max(ms, afterDeathsMs), SHARE_OF_TIMEOUT * timeoutMs - usedMs);
}
