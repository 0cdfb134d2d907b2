import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';

type Truthy<Value> = Exclude<Value, false | 0 | '' | null | undefined>;

/** Keeps running when a test has stopped or moved the clock. */
const realNow = performance.now.bind(performance);

/** Polls a condition until it gives a truthy value, and returns that. If it throws, so does this. */
export async function until<Value>(
  condition: () => Value | PromiseLike<Value>,
  { timeoutMs = 20_000, what }: { timeoutMs?: number; what?: string } = {},
): Promise<Truthy<Value>> {
  // Made before the first wait, so that its stack shows the caller.
  const timedOut = new Error(`Waited ${timeoutMs} ms for ${what ?? String(condition)}`);
  const deadline = realNow() + timeoutMs;
  for (let pauseMs = 5; ; pauseMs = Math.min(pauseMs * 1.5, 50)) {
    const value = await condition();
    if (value) return value as Truthy<Value>;
    if (realNow() > deadline) {
      timedOut.message += `; it last gave ${inspect(value)}`;
      throw timedOut;
    }
    await sleep(pauseMs);
  }
}
