import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { isStoreJobsError, messageOf } from '../../../platform/contract/errors.js';
import { JobContext } from '../../../platform/contract/job-context.js';
import { findPrograms } from '../../../platform/host/private-database/programs.js';
import type { PlatformOptions } from '../../../platform/host/settings.js';
import { LATE_AFTER_MS } from '../../actions/reports.js';
import { Client, loadProjectPlugins } from '../client.js';
import { EXIT, type Outcome } from '../outcome.js';
import { type Project, withOptions } from '../project.js';
import type { CommandRunner } from '../runner.js';
import { aligned, counted, withProgress } from '../terminal.js';

interface Finding {
  check: 'config' | 'plugins' | 'database' | 'migrations' | 'nodes' | 'schedules' | 'queue';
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

async function checkLateness({ actions, actor }: Client): Promise<Finding[]> {
  const depths = await actions.acrossStores(actor).queueDepths();
  function late(
    check: Finding['check'],
    secondsOf: (depth: (typeof depths)[number]) => number,
    what: string,
  ): Finding[] {
    const found = depths
      .filter((depth) => secondsOf(depth) * 1000 > LATE_AFTER_MS)
      .map((depth) => {
        const time = counted(Math.floor(secondsOf(depth) / 60), 'minute');
        return failed(check, `A ${what} of "${depth.name}" is overdue by ${time}.`);
      });
    return found.length > 0 ? found : [passed(check, `No ${what} is overdue.`)];
  }
  return [
    ...late('schedules', (depth) => depth.overdueSeconds, 'schedule'),
    ...late('queue', (depth) => depth.oldestWaitSeconds, 'job'),
  ];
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
      ...(await checkNodes(client)),
      ...(await checkLateness(client)),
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

/** `migrate` and `doctor`. */
export function addUpkeepCommands(program: Command, runner: CommandRunner): void {
  program
    .command('migrate')
    .description('Bring the schema up to date.')
    .action(runner.reporting(() => migrate(runner)));
  program
    .command('doctor')
    .description('Check the plugins, database, migrations, nodes and schedules.')
    .action(runner.reporting(() => doctor(runner)));
}
