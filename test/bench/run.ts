// npm run bench -- [scenario or group...] [--rounds 3] [--only contender,...]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { startThrowAwayCluster } from '../support/cluster.js';
import { groups } from './scenarios/index.js';
import { median, sql } from './tools.js';

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '3' }, only: { type: 'string' } },
});

function scenariosNamed(name) {
  const found =
    groups[name] ?? Object.values(groups).flatMap((group) => group.filter((each) => each.name === name));
  if (found.length > 0) return found;
  const lines = Object.entries(groups).map(
    ([group, all]) => `  ${group}: ${all.map((each) => each.name).join(', ')}`,
  );
  console.error(`There is no scenario or group "${name}". There are:\n${lines.join('\n')}`);
  process.exit(2);
}

/** Each measurement gets a process and a database of its own. */
async function measure(cluster, scenario, contender) {
  const url = await cluster.newDatabase();
  const child = fork(new URL('measure.ts', import.meta.url), [scenario.name, contender, url]);
  let figures;
  child.on('message', (message) => (figures = message));
  await once(child, 'close');
  await sql(cluster.url, `DROP DATABASE ${new URL(url).pathname.slice(1)} WITH (FORCE)`);
  if (figures === undefined) throw new Error(`${scenario.name} failed for ${contender}.`);
  return figures;
}

function format(figure) {
  return figure.toLocaleString('en', { maximumSignificantDigits: 3 });
}

function report(scenario, results) {
  const [[first, ours]] = results;
  for (const [contender, rounds] of results) {
    const figures = Object.keys(rounds[0]).map((unit, index) => {
      const of = (all) => all.map((round) => Object.values(round)[index]);
      const range =
        rounds.length > 1 ? ` (${format(Math.min(...of(rounds)))}–${format(Math.max(...of(rounds)))})` : '';
      const ratio = median(of(ours)) / median(of(rounds));
      const lead =
        index === 0 && rounds !== ours
          ? `, ${first} ${format(scenario.lowerIsBetter ? 1 / ratio : ratio)}×`
          : '';
      return `${format(median(of(rounds)))} ${unit}${range}${lead}`;
    });
    console.log(`  ${contender.padEnd(18)}${figures.join('; ')}`);
  }
}

const scenarios = (positionals.length > 0 ? positionals : ['peers']).flatMap(scenariosNamed);
const cluster = await startThrowAwayCluster();
try {
  const [{ server_version: version }] = await sql(cluster.url, 'SHOW server_version');
  console.log(`${cpus().length} cores (${cpus()[0].model}), Node ${process.version}, PostgreSQL ${version}`);
  console.log(`Durable commits, default settings. Medians of ${flags.rounds}, with ranges.`);
  for (const scenario of scenarios) {
    console.log(`\n${scenario.name}: ${scenario.title}`);
    const contenders = (scenario.contenders ?? ['storejobs']).filter(
      (name) => flags.only?.split(',').includes(name) ?? true,
    );
    const results = new Map(contenders.map((name) => [name, []]));
    for (let round = 0; round < Number(flags.rounds); round += 1) {
      for (const name of contenders) results.get(name).push(await measure(cluster, scenario, name));
    }
    report(scenario, results);
  }
} finally {
  await cluster.remove();
}
