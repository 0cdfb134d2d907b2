import { setFlagsFromString } from 'node:v8';
import { type Command, Option } from 'commander';
import { show } from '../../platform/calendar/typed-text.js';
import { JobContext } from '../../platform/contract/job-context.js';
import type { HostServices } from '../../platform/contract/plugin.js';
import { storableError } from '../../platform/execution/storable.js';
import { createPlatform } from '../../platform/host/create-platform.js';
import { CORE, type Platform } from '../../platform/host/platform.js';
import type { PlatformOptions } from '../../platform/host/settings.js';
import { integerFrom } from './arguments.js';
import { named, nearest } from './client.js';
import { prepareLogin } from './first-login.js';
import { EXIT, mistake, report } from './outcome.js';
import { type Project, withOptions } from './project.js';
import type { CommandRunner } from './runner.js';
import type { WebServer } from './web-server.js';

const ROLES = {
  both: { contexts: [JobContext.Service, JobContext.InProcess], title: 'storejobs' },
  web: { contexts: [JobContext.InProcess], title: 'A storejobs web node' },
  jobs: { contexts: [JobContext.Service], title: 'A storejobs job server' },
};

interface StartFlags {
  role: keyof typeof ROLES;
  port?: number;
  host?: string;
  concurrency?: number;
  name?: string;
  only?: string[];
  except?: string[];
  data?: string;
  behindProxy?: boolean;
  resetPassword?: boolean;
}

interface Run {
  project: Project;
  flags: StartFlags;
  asJson: boolean;
  stopping: Promise<void>;
}

/** Under npm, one Ctrl-C arrives twice, so later signals are not taken as impatience. */
function stopRequested(): Promise<void> {
  return new Promise((done) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => done());
  });
}

/**
 * Node ends a process whose promise rejects with no handler. Here that would cut short every store's jobs for a slip
 * in one plugin, and the crash would be held against whichever jobs were running.
 */
function outliveForgottenPromises(platform: Platform): void {
  process.on('unhandledRejection', (reason) => {
    const message = 'A promise that nothing awaits was rejected';
    platform[CORE].failureLog.error({ error: storableError(reason) }, message);
  });
}

async function serveIfWanted(platform: Platform, { project, flags }: Run): Promise<WebServer | undefined> {
  const withAdmin = flags.role !== 'jobs';
  // The config file's port is the web node's, which may be on the same machine.
  const port = flags.port ?? (withAdmin ? (project.port ?? 3000) : undefined);
  if (port === undefined) return undefined;
  const { serve } = await import('./web-server.js');
  return serve(platform, {
    port,
    withAdmin,
    host: flags.host ?? (project.host?.trim() || '127.0.0.1'),
    behindProxy: flags.behindProxy ?? project.behindProxy ?? false,
    metricsToken: process.env['METRICS_TOKEN'] ?? (project.metricsToken || undefined),
  });
}

function announce(
  { flags: { role, resetPassword }, asJson }: Run,
  urls: Partial<WebServer['urls']>,
  login: string[],
): void {
  const lines = [
    '',
    `${ROLES[role].title} is running. Ctrl-C stops it.`,
    '',
    urls.health && `  Health:    ${urls.health}`,
    urls.api && `  API:       ${urls.api}`,
    urls.admin && `  Admin:     ${urls.admin}`,
    ...login,
    '',
  ];
  // The lines are left out of JSON, but a new password that nobody is told would be lost.
  if (asJson && resetPassword) console.error(login.join('\n'));
  report({ json: { role, ...urls }, lines: lines.filter((line) => line !== undefined) }, asJson);
}

/** The job types that one value of `--only` or `--except` names. A comma separates them, unless it is part of a name. */
function typeIds(platform: Platform, typed: string): string[] {
  const { loaded } = platform[CORE].registry;
  const find = (name: string) => named(loaded, name.trim(), (type) => type.id);
  return (find(typed) ? [typed] : typed.split(',')).map((name) => {
    const type = find(name);
    if (type) return type.id;
    throw mistake(`No plugin of this project has the job "${show(name)}".${nearest(name, loaded)}`);
  });
}

async function stop(platform: Platform): Promise<void> {
  const { overran, failed } = await platform.stop();
  for (const name of overran) console.error(`The hosted service "${name}" did not stop in time.`);
  for (const name of failed) console.error(`The hosted service "${name}" failed to stop.`);
  if (overran.length + failed.length > 0) process.exitCode = EXIT.refused;
}

async function runNode(run: Run, options: PlatformOptions): Promise<void> {
  const { project, flags, stopping } = run;
  const { services: source = {}, dataFolder } = project;
  // A function needs the platform's Knex, so its services are filled in afterwards.
  const services: HostServices = typeof source === 'function' ? {} : source;
  const platform = await createPlatform({ ...options, services });
  outliveForgottenPromises(platform);
  let server: WebServer | undefined;
  try {
    if (typeof source === 'function') {
      Object.assign(services, await source({ knex: platform.knex, logger: platform[CORE].settings.logger }));
    }
    server = await serveIfWanted(platform, run);
    await project.prepare?.(platform, dataFolder);
    const reset = flags.resetPassword ?? false;
    const login = flags.role === 'jobs' && !reset ? [] : await prepareLogin(platform, dataFolder, { reset });
    const starting = platform.start({
      contexts: ROLES[flags.role].contexts,
      concurrency: flags.concurrency ?? project.concurrency,
      name: flags.name,
      only: flags.only?.flatMap((typed) => typeIds(platform, typed)),
      except: flags.except?.flatMap((typed) => typeIds(platform, typed)),
      exitWhenHung: true,
    });
    if (await Promise.race([starting.then(() => true), stopping])) announce(run, server?.urls ?? {}, login);
    await stopping;
  } finally {
    await server?.close();
    await stop(platform);
  }
}

async function start(runner: CommandRunner, flags: StartFlags): Promise<void> {
  // V8 otherwise lets garbage grow to several times the live heap, which was a quarter of a job server's peak
  // memory. The flag holds for the whole process, so the command line may set it and the library may not.
  setFlagsFromString('--heap-growing-percent=20');
  const stopping = stopRequested();
  const project = await runner.project(flags.data === undefined ? {} : { dataFolder: flags.data });
  await withOptions(project, (options) =>
    runNode({ project, flags, asJson: runner.asJson, stopping }, options),
  );
}

/** `start`, which runs until SIGINT or SIGTERM. */
export function addStartCommand(program: Command, runner: CommandRunner): void {
  program
    .command('start')
    .description('Run a web node, a job server or both.')
    .addOption(
      new Option('--role <role>', 'web is the admin, the API and in-process jobs; jobs is a job server')
        .choices(Object.keys(ROLES))
        .default('both'),
    )
    .addOption(
      new Option('--port <number>', '3000 by default; a job server listens only if given one')
        .env('PORT')
        .argParser(integerFrom(0, 65_535, 'A port')),
    )
    .addOption(new Option('--host <address>', 'the address to listen on; 127.0.0.1 by default').env('HOST'))
    .option('--concurrency <number>', 'how many jobs run at once; 24 by default', integerFrom(1, 10_000))
    .option('--name <name>', 'how the admin shows this node')
    .option('--only <jobs...>', 'run only these job types, by name or type ID')
    .option('--except <jobs...>', 'leave these job types to other nodes')
    .option('--data <folder>', 'short for --data-folder')
    .option('--behind-proxy', 'trust the X-Forwarded headers of one reverse proxy')
    .option('--reset-password', 'give the user "operator" a new password')
    .addHelpText('after', '\nMETRICS_TOKEN sets the bearer token that opens /metrics.')
    .action((flags: StartFlags) => start(runner, flags));
}
