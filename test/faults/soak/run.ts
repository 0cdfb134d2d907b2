// npm run soak -- --help
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command, InvalidArgumentError, Option } from 'commander';
import { findPgBouncer } from '../../support/pgbouncer.js';
import { until } from '../../support/until.js';
import { MIX_WITH_ISOLATED } from './load.js';
import { byWeight, seeded } from './random.js';
import { report, sampleLine } from './report.js';
import { takeSample } from './samples.js';
import { Soak } from './soak.js';

const SAMPLE_EVERY_MS = 15_000;
const PATIENCE_MS = 90_000;

/** Of every 50 faults. */
const FAULT_MIX = byWeight({
  killWorker: 10,
  killScheduler: 3,
  freezeBriefly: 6,
  freezePastTimeout: 4,
  terminateBackends: 15,
  setClockWrong: 7,
  silenceConnections: 2,
  restartPostgres: 1,
  deploy: 2,
});

function count(text) {
  const number = Number(text.replaceAll(/[,_]/g, ''));
  if (!Number.isInteger(number) || number < 1)
    throw new InvalidArgumentError('Give a whole number, 1 or more.');
  return number;
}

const command = new Command('npm run soak --')
  .description('Runs jobs on real processes with default settings, injects faults, and checks the record.')
  .option('--jobs <count>', 'how many jobs to schedule', count, 1_000_000)
  .option('--faults <count>', 'how many faults to inject', count, 200)
  .option('--seconds <count>', 'the time to spread both over', count, 600)
  .option('--seed <count>', 'decides the load and the faults', count, 1)
  .addOption(
    new Option('--pooled <which>', 'the processes behind PgBouncer')
      .choices(['none', 'half', 'all'])
      .default('half'),
  )
  .option('--no-failover', 'run without a synchronous standby');
const flags = command.parse().opts();
if (flags.pooled !== 'none' && !findPgBouncer()) command.error('Install PgBouncer, or give --pooled none.');

function chooseFaults() {
  // Each kind comes once before any comes again, so that a small run has them all.
  const kinds = [...new Set(FAULT_MIX)];
  const again = FAULT_MIX.filter((name, n) => FAULT_MIX.indexOf(name) !== n);
  const mix = [...kinds, ...seeded(flags.seed).shuffled(again)];
  const first = flags.failover ? ['failOver'] : [];
  return Array.from({ length: flags.faults }, (_, n) => first[n] ?? mix[n % mix.length]);
}

async function sampleUntil(soak, work) {
  const began = performance.now();
  const samples = [];
  const ended = work.then(() => true);
  console.log(sampleLine());
  while (!(await Promise.race([ended, sleep(SAMPLE_EVERY_MS, false, { ref: false })]))) {
    const sample = await takeSample(soak).catch(() => undefined);
    if (sample === undefined) continue;
    const faults = Object.values(soak.faults.counts).reduce((total, each) => total + each, 0);
    samples.push({ ...sample, faults, atMs: performance.now() - began });
    console.log(sampleLine(samples.at(-1)));
  }
  return samples;
}

const soak = new Soak();
try {
  const { seed, pooled, failover, jobs, seconds } = flags;
  await soak.start({
    seed,
    workers: 4,
    schedulers: 1,
    storeCount: 20,
    pooled,
    hasStandby: failover,
    params: { isolates: true },
  });
  const [{ server_version: version }] = await soak.servers.sql('SHOW server_version');
  console.log(`${cpus().length} cores (${cpus()[0].model}), Node ${process.version}, PostgreSQL ${version}`);
  console.log(
    `4 workers and 1 scheduler on default settings, with durable commits: ${JSON.stringify(flags)}\n`,
  );

  soak.load.start(jobs / seconds, MIX_WITH_ISOLATED);
  const scheduled = until(() => soak.load.acknowledged.length >= jobs, {
    what: 'the jobs to be scheduled',
    timeoutMs: seconds * 10_000,
  }).then(() => soak.load.stop());
  const injected = soak.faults.injectAll(chooseFaults(), seconds * 1000);
  const samples = await sampleUntil(soak, Promise.all([scheduled, injected]));

  const stalls = await soak.drain(PATIENCE_MS);
  const findings = { ...(await soak.verdict()), ...(await soak.readRestarts()), samples };
  const failures = [...report(soak, findings), ...stalls];
  console.log(`\n${failures.length === 0 ? 'Passed' : 'FAILED'} after ${Math.round(process.uptime())} s`);
  for (const failure of failures) console.log(`  ${failure}`);
  process.exitCode = failures.length === 0 ? 0 : 1;
} finally {
  await soak.remove();
}
