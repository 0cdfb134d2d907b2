import { UNFINISHED } from './checker.js';

const MB = 1024 * 1024;
/** A peak may be this much above the one before it, and still be level. */
const LEVEL = { factor: 1.25, slackMb: 2 };

const HOT_TABLES = `
  SELECT (SELECT count(*)::int FROM (${UNFINISHED}) jobs) AS unfinished,
         sum(pg_total_relation_size('storejobs.' || name))::float8 AS bytes
  FROM unnest('{scheduled,awaiting,ready,running,follow_ups}'::text[]) name`;

/** The hot tables' size with their indexes, and the memory of the worker that is never replaced. */
export async function takeSample({ servers, members, load }) {
  const [{ unfinished, bytes }] = await servers.sql(HOT_TABLES);
  const memory = members[0].events.findLast(({ event }) => event === 'memory');
  return {
    acknowledged: load.acknowledged.length,
    unfinished,
    tablesMb: bytes / MB,
    heapMb: memory?.heapUsed / MB,
    residentMb: memory?.rss / MB,
  };
}

/** A figure's peak in each third of the run, and whether the last is level with the one before. */
export function trendOf(samples, figure) {
  const values = samples.map((sample) => sample[figure] || 0);
  const third = (n) => values.slice((n * values.length) / 3, ((n + 1) * values.length) / 3);
  const peaks = [0, 1, 2].map((n) => Math.max(0, ...third(n)));
  return { peaks, isLevel: peaks[2] <= Math.max(peaks[0], peaks[1]) * LEVEL.factor + LEVEL.slackMb };
}
