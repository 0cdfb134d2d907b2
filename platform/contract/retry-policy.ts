/** How often a failing job or step is tried, and how long it waits in between. */
export interface RetryPolicy {
  /** Attempts in all, the first included. */
  readonly maxAttempts?: number;
  /** The wait after a failed attempt. A function gets that attempt's number, from 1, and its error. */
  readonly delayMs?: number | ((attempt: number, error: unknown) => number);
}
