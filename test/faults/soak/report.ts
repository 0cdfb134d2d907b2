import { RULE_NAMES } from './checker.js';
import { trendOf } from './samples.js';

const RESTART_WITHIN_MS = 30_000;
/** A shorter run is mostly warm-up, and says nothing about sizes. */
const LEAST_MINUTES_FOR_TRENDS = 5;
const TRENDS = { tablesMb: 'Hot tables', heapMb: 'Heap after collection', residentMb: 'Resident memory' };

const whole = (number) => Math.round(number).toLocaleString('en');
const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
const list = (counts) =>
  Object.entries(counts)
    .map(([name, count]) => `${whole(count)} ${name}`)
    .join(', ');
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

/** One line of the table that grows during the run, or with no sample, its heading. */
export function sampleLine(sample?) {
  const cells = sample
    ? [
        ...[sample.atMs / 1000, sample.faults, sample.acknowledged, sample.unfinished].map(whole),
        ...Object.keys(TRENDS).map((figure) => (sample[figure] ? sample[figure].toFixed(1) : '-')),
      ]
    : ['second', 'faults', 'acknowledged', 'unfinished', 'tables MB', 'heap MB', 'resident MB'];
  return cells.map((cell) => cell.padStart(13)).join('');
}

function reportRestarts(restarts, outages) {
  const took = ({ killedAt, startedAt }) => startedAt - killedAt;
  const downMs = ({ killedAt, startedAt }) =>
    sum(outages.map(({ from, to }) => Math.max(Math.min(to, startedAt) - Math.max(from, killedAt), 0)));
  const sorted = restarts.toSorted((a, b) => took(a) - took(b));
  const [once, again] = [false, true].map((is) => sorted.filter(({ wasHitAgain }) => wasHitAgain === is));
  const longest = once.at(-1);
  if (longest === undefined) return [];

  console.log(
    `Restarts: ${whole(once.length)} jobs of killed processes, median ${seconds(took(once[once.length >> 1]))}, ` +
      `longest ${seconds(took(longest))} (PostgreSQL was down for ${seconds(downMs(longest))} of that)`,
  );
  if (again.length > 0) {
    console.log(
      `  ${whole(again.length)} more went to a process that was killed or frozen before it started them: ` +
        `longest ${seconds(took(again.at(-1)))}`,
    );
  }
  const late = once.filter((restart) => took(restart) > RESTART_WITHIN_MS).map(({ id }) => id);
  return late.length > 0 ? [`${late.length} jobs restarted late, such as ${late.slice(-5).join(', ')}`] : [];
}

function reportTrends(samples) {
  if (!(samples.at(-1)?.atMs > LEAST_MINUTES_FOR_TRENDS * 60_000)) return [];
  return Object.entries(TRENDS).flatMap(([figure, name]) => {
    const { peaks, isLevel } = trendOf(samples, figure);
    const inThirds = peaks.map((peak) => peak.toFixed(1)).join(', ');
    console.log(`${name}: peaks of ${inThirds} MB in the three thirds, ${isLevel ? 'level' : 'growing'}`);
    return isLevel ? [] : [`${name} did not level off`];
  });
}

function reportLoggedErrors(members) {
  const counts = {};
  for (const { event, code, cause } of members.flatMap((member) => member.events)) {
    const name = code === 'database_unavailable' ? code : cause;
    if (event === 'error') counts[name] = (counts[name] ?? 0) + 1;
  }
  console.log(`Errors that the nodes logged: ${list(counts) || 'none'}`);
}

/** Prints the figures, and returns what fell short. */
export function report(
  { load, faults, servers, members },
  { totals, broken, problems, starts, restarts, samples },
) {
  const { ended, attempts, ...kinds } = totals;
  const outages = servers.outages.map(({ from, to }) => to - from);
  console.log(`\nFaults: ${sum(Object.values(faults.counts))} (${list(faults.counts)})`);
  console.log(
    `PostgreSQL was down for ${seconds(sum(outages))}, at most ${seconds(Math.max(0, ...outages))} at once`,
  );
  console.log(`Acknowledged: ${whole(load.acknowledged.length)} (${list(load.counts)})`);
  console.log(`Calls refused as database_unavailable: ${whole(load.refused)}`);
  console.log(`Ended: ${whole(ended)} (${list(kinds)})`);
  console.log(
    `Runs: ${whole(starts)}, of which ${whole(starts - attempts)} were cut short or lost their job`,
  );
  reportLoggedErrors(members);
  const shortfalls = [...reportRestarts(restarts, servers.outages), ...reportTrends(samples)];

  console.log('\nChecker:');
  for (const name of RULE_NAMES) console.log(`  ${name.padEnd(36)}${broken[name]?.length ?? 0}`);
  const findings = Object.entries(broken).map(([name, ids]) => `${name}: ${ids.slice(0, 10).join(', ')}`);
  return [...findings, ...problems, ...shortfalls];
}
