/** Node fires a timer at once if its delay does not fit in 32 bits. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The furthest ahead that anything can be put off: a hundred years. */
export const LONGEST_DELAY_MS = 100 * 365.25 * 24 * 3_600_000;

/** `setTimeout` for a delay of any size. A delay of over 24 days is cut to 24 days. */
export function startTimer(callback: () => void, delayMs: number): NodeJS.Timeout {
  return setTimeout(callback, Math.min(Math.max(Math.ceil(delayMs), 0), LONGEST_TIMER_MS));
}

/** Waits for the work to end, however it ends, or for the time to pass. True if the work ended first. */
export function endsWithin(work: Promise<unknown>, timeoutMs: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = startTimer(() => resolve(false), timeoutMs);
    const ended = () => {
      clearTimeout(timer);
      resolve(true);
    };
    work.then(ended, ended);
  });
}

/** A time from a routine, which gives milliseconds since the epoch. */
export function optionalDate(epochMs: number | null): Date | undefined {
  return epochMs === null ? undefined : new Date(epochMs);
}
