import type { RetryPolicy } from '../contract/plugin.js';
import { LONGEST_DELAY_MS } from '../support/time.js';

/** Unless the host or the job says otherwise. */
export const DEFAULT_MAX_ATTEMPTS = 10;

const FIRST_DELAY_MS = 2000;
const GROWTH = 3;
const LONGEST_BACKOFF_MS = 3_600_000;

/** The default wait after a failed attempt. `jitter`, from 0 to 1, picks from half of it to all of it. */
export function backoffMs(attempt: number, jitter: number): number {
  const full = Math.min(FIRST_DELAY_MS * GROWTH ** (attempt - 1), LONGEST_BACKOFF_MS);
  return Math.round((full * (1 + jitter)) / 2);
}

/** A delay that the database can store, or `undefined` if the value is not a number. */
export function clampDelay(delayMs: unknown): number | undefined {
  if (typeof delayMs !== 'number' || Number.isNaN(delayMs)) return undefined;
  return Math.min(Math.max(delayMs, 0), LONGEST_DELAY_MS);
}

/** The wait that a policy asks for. If its function throws or gives no number, the default applies. */
export function retryDelayMs(delayMs: RetryPolicy['delayMs'], attempt: number, error: unknown): number {
  let wanted: unknown;
  try {
    wanted = typeof delayMs === 'function' ? delayMs(attempt, error) : delayMs;
  } catch {
    wanted = undefined;
  }
  return clampDelay(wanted) ?? backoffMs(attempt, Math.random());
}

type Wish = 'retryable' | 'retryLaterMs' | 'retryLaterScope' | 'settingsRejected';

/** What an error asks for. It may come from a plugin's own copy of the package, or be anything at all. */
export function wishesOf(error: unknown): Partial<Record<Wish, unknown>> {
  try {
    const { retryable, retryLaterMs, retryLaterScope, settingsRejected } = Object(error) as Record<
      Wish,
      unknown
    >;
    return { retryable, retryLaterMs, retryLaterScope, settingsRejected };
  } catch {
    return {};
  }
}

/** The wait after a failed attempt, or `undefined` if that was the last. The first policy that has a setting decides it. */
export function nextDelayMs(
  policies: readonly (RetryPolicy | undefined)[],
  attempt: number,
  error: unknown,
): number | undefined {
  const setting = <Name extends keyof RetryPolicy>(name: Name) =>
    policies.find((policy) => policy?.[name] !== undefined)?.[name];
  const isLast =
    attempt >= (setting('maxAttempts') ?? DEFAULT_MAX_ATTEMPTS) || wishesOf(error).retryable === false;
  return isLast ? undefined : retryDelayMs(setting('delayMs'), attempt, error);
}

/** The wait of work that found the database away. It varies, so that not all comes back together. */
export function afterOutageMs(): number {
  return 1000 * (1 + Math.random());
}
