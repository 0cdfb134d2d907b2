const REST_FACTOR = 20;

const LONGEST_REST_MS = 10_000;

/** How long to wait before repeating a scan. One over many lanes or dead rows is followed by a long rest. */
export function restAfterScan(tookMs: number): number {
  return Math.min(tookMs * REST_FACTOR, LONGEST_REST_MS);
}
