import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { isStoreJobsError, messageOf } from '../../../platform/contract/errors.js';
import { JobContext } from '../../../platform/contract/job-context.js';
import { PLATFORM_TENANT_ID } from '../../../platform/contract/tenant.js';
import { findPrograms } from '../../../platform/host/private-database/programs.js';
import type { PlatformOptions } from '../../../platform/host/settings.js';
import type { ConcernCount } from '../../actions/operator.js';
import type { ConcernKind } from '../../actions/reports.js';
import { Client, loadProjectPlugins } from '../client.js';
import { EXIT, type Outcome } from '../outcome.js';
import { type Project, withOptions } from '../project.js';
import type { CommandRunner } from '../runner.js';
import { aligned, counted, withProgress } from '../terminal.js';
import { moveInWords } from './transfers.js';

const LONGEST_USUAL_PAUSE_MS = 10_000;

interface Finding {
  check: 'config' | 'plugins' | 'database' | 'migrations' | 'nodes' | 'schedules' | 'queue' | 'failures';
  ok: boolean;
  message: string;
}

const passed = (check: Finding['check'], message: string): Finding => ({ check, ok: true, message });
const failed = (check: Finding['check'], message: string): Finding => ({ check, ok: false, message });

async function checkPlugins(project: Project): Promise<Finding> {
  try {
    return passed('plugins', `${counted((await loadProjectPlugins(project)).length, 'plugin')} loaded.`);
  } catch (error) {
    return failed('plugins', messageOf(error).replaceAll('\n', ' '));
  }
}

async function checkNodes({ actions, actor, platform }: Client): Promise<Finding[]> {
  const nodes = await actions.acrossStores(actor).nodes();
  const live = (context: JobContext) =>
    nodes.filter((node) => node.alive && node.contexts.includes(context)).length;
  const up = `${counted(live(JobContext.Service), 'job server')} and ${counted(live(JobContext.InProcess), 'web node')} up.`;
  const silent = nodes
    .filter((node) => !node.alive)
    .map((node) =>
      failed('nodes', `"${node.name}" has been silent for ${Math.round(node.silentMs / 1000)} s.`),
    );
  if (live(JobContext.Service) === 0) {
    return [failed('nodes', `${up} No queued job runs until you run: storejobs start`), ...silent];
  }
  const unserved = (await platform.jobTypes.unserved()).map(({ name, waitingJobs, schedules }) => {
    const left = `${counted(waitingJobs, 'waiting job')} and ${counted(schedules, 'schedule')}`;
    return failed('nodes', `No live node runs "${name}", which has ${left}. Start one with its plugin.`);
  });
  return [passed('nodes', up), ...silent, ...unserved];
}

/** The check that each concern belongs to, and its sentence, given the type's name and for how long it has held. */
const CONCERNS: Record<ConcernKind, [Finding['check'], (name: string, time: string) => string]> = {
  settings: [
    'failures',
    (name, time) => `${name} has been held for ${time}, since its integration's settings were refused`,
  ],
  encryptionKey: [
    'failures',
    (name, time) => `${name} has been held for ${time}, since "encryptionKeys" lacks the key to its secrets`,
  ],
  outage: [
    'failures',
    (name, time) => `${name} has been held for ${time}, since its integration's jobs keep failing`,
  ],
  failing: ['failures', (name, time) => `${name} has been failing for ${time}`],
  broken: ['schedules', (name) => `A schedule of ${name} cannot be read`],
  overdue: ['schedules', (name, time) => `A schedule of ${name} is overdue by ${time}`],
  unserved: ['queue', (name, time) => `A job of ${name} has waited ${time} for a node that runs it`],
  disabled: ['queue', (name, time) => `A job of ${name} is overdue by ${time}, since its plugin is disabled`],
  late: ['queue', (name, time) => `A job of ${name} is overdue by ${time}`],
  putOff: ['queue', (name, time) => `A job of ${name} has kept putting itself off for ${time}`],
};

function describeConcern({ kind, name, forMs, stores, tenantId }: ConcernCount): Finding {
  const [check, sentence] = CONCERNS[kind];
  const time = forMs < 60_000 ? 'under a minute' : counted(Math.floor(forMs / 60_000), 'minute');
  const where = tenantId === PLATFORM_TENANT_ID ? 'platform-wide work' : `store "${tenantId}"`;
  const others = stores > 1 ? ` It is also so in ${counted(stores - 1, 'other store')}.` : '';
  return failed(check, `${sentence(`"${name}"`, time)}, in ${where}.${others}`);
}

async function checkHealth({ actions, actor }: Client): Promise<Finding[]> {
  const problems = (await actions.acrossStores(actor).checkHealth()).map(describeConcern);
  return [
    passed('schedules', 'No schedule is overdue.'),
    passed('queue', 'No job is overdue.'),
    passed('failures', 'No job type is failing.'),
  ].flatMap((allWell) => {
    const found = problems.filter(({ check }) => check === allWell.check);
    return found.length > 0 ? found : allWell;
  });
}

/** A move pauses its store for a second or so. One that has done so for longer has most likely been killed. */
async function checkMoves({ actions, actor }: Client): Promise<Finding[]> {
  return (await actions.acrossStores(actor).moves())
    .filter(({ state, since }) => state === 'paused' && Date.now() - since > LONGEST_USUAL_PAUSE_MS)
    .map((move) => failed('database', moveInWords(move)));
}

async function checkDatabase(project: Project, options: PlatformOptions): Promise<Finding[]> {
  const which = project.database
    ? 'The configured database'
    : `The private database in ${project.dataFolder}`;
  const answers = passed('database', `${which} answers.`);
  let client: Client;
  try {
    client = await Client.open(project, options, false);
  } catch (error) {
    if (!isStoreJobsError(error, 'schema_mismatch')) throw error;
    return [answers, failed('migrations', error.message)];
  }
  try {
    const { ready } = await client.platform.readiness();
    return [
      ready ? answers : failed('database', `${which} takes no writes. Connect to the primary.`),
      passed('migrations', 'The schema is up to date.'),
      ...(await checkMoves(client)),
      ...(await checkNodes(client)),
      ...(ready ? await checkHealth(client) : []),
    ];
  } finally {
    await client.platform.stop();
  }
}

async function examine(runner: CommandRunner): Promise<Finding[]> {
  const findings: Finding[] = [];
  try {
    const project = await runner.project();
    findings.push(passed('config', project.configFile ?? 'There is no config file, so the defaults apply.'));
    findings.push(await checkPlugins(project));
    if (project.database === undefined && !existsSync(join(project.dataFolder, 'data'))) {
      await findPrograms();
      const message = `None is configured, and ${project.dataFolder} has none yet. Run: storejobs start`;
      return [...findings, failed('database', message)];
    }
    return [...findings, ...(await withOptions(project, (options) => checkDatabase(project, options)))];
  } catch (error) {
    return [...findings, failed(findings.length === 0 ? 'config' : 'database', messageOf(error))];
  }
}

async function doctor(runner: CommandRunner): Promise<Outcome> {
  const findings = await withProgress(() => 'Checking', examine(runner));
  const ok = findings.every((finding) => finding.ok);
  const lines = aligned(findings.map((each) => [each.ok ? 'ok' : 'PROBLEM', each.check, each.message]));
  return { json: { ok, findings }, lines, exitCode: ok ? 0 : EXIT.badNews };
}

async function migrate(runner: CommandRunner): Promise<Outcome> {
  const project = await runner.project();
  const migrating = withOptions(project, async (options) => {
    await (await Client.open(project, options, true)).platform.stop();
  });
  await withProgress(() => 'Migrating', migrating);
  return { json: { upToDate: true }, lines: ['The schema is up to date.'] };
}

async function grant({ platform }: Client, role: string): Promise<Outcome> {
  const granted = await platform.grantTo(role);
  const lines = [`The role "${granted.role}" can now run storejobs, also after later migrations.`];
  if (!granted.mayVacuum)
    lines.push('Before PostgreSQL 17 only an owner can vacuum, so leave autovacuum on.');
  return { json: granted, lines };
}

/** `migrate`, `grant` and `doctor`. */
export function addUpkeepCommands(program: Command, runner: CommandRunner): void {
  program
    .command('migrate')
    .description('Bring the schema up to date.')
    .action(runner.reporting(() => migrate(runner)));
  program
    .command('grant')
    .description(
      "Give a database role the rights on data that storejobs needs. Run it as the schema's owner.",
    )
    .argument('<role>', 'a PostgreSQL role')
    .action(runner.withClient(grant));
  program
    .command('doctor')
    .description("Check the plugins, database, migrations and nodes, and every store's health.")
    .action(runner.reporting(() => doctor(runner)));
}
