const DEFAULT_MS = 60_000;
/** Waits use no attempts, so a server that always answers 0 would be asked without a pause, for ever. */
const SHORTEST_MS = 1000;
/** Some servers send a time since 1970 in place of seconds, which would be a wait of decades. */
const LONGEST_MS = 86_400_000;

const SECONDS = /^\d+(\.\d+)?$/;
/** `Date.parse` finds a date in almost any text with a number, so it gets only what has a time of day. */
const HAS_TIME = /\d\d:\d\d:\d\d/;
/** The oldest form of an HTTP date ends with its year. It is in GMT, but does not say so. */
const WITHOUT_ZONE = /:\d\d \d{4}$/;

function askedMs(text: string): number {
  if (SECONDS.test(text)) return Number(text) * 1000;
  if (!HAS_TIME.test(text)) return NaN;
  return Date.parse(WITHOUT_ZONE.test(text) ? `${text} GMT` : text) - Date.now();
}

/** The wait that a `Retry-After` header asks for, from a second to a day. A minute if it is absent or unreadable. */
export function retryAfterMs(header: string | null | undefined): number {
  const ms = askedMs(header?.trim() ?? '');
  return Number.isNaN(ms) ? DEFAULT_MS : Math.min(Math.max(ms, SHORTEST_MS), LONGEST_MS);
}
