import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { isBlank } from '../../platform/calendar/typed-text.js';
import { messageOf, StoreJobsError } from '../../platform/contract/errors.js';
import type { Platform } from '../../platform/host/platform.js';
import { startPrivateCluster } from '../../platform/host/private-database/private-cluster.js';
import { checkSettings, type PlatformOptions } from '../../platform/host/settings.js';
import * as pluginApi from '../../platform/plugin-api.js';
import { isIsolatedSource } from '../../platform/plugins/find-plugins.js';
import { badOption, checkInteger, checkOptionNames } from '../../platform/support/checks.js';
import { isLabel } from '../../platform/support/text.js';
import { type Config, defineConfig } from './config.js';
import { privateKeys } from './private-keys.js';

const CODE = 'invalid_config';
const CONFIG_FILES = ['ts', 'mts', 'js', 'mjs'].map((extension) => `storejobs.config.${extension}`);
const OWN_SETTINGS = ['dataFolder', 'port', 'host', 'behindProxy', 'metricsToken', 'concurrency'];

/** The options that every command takes. */
export interface ProjectFlags {
  config?: string;
  databaseUrl?: string;
  dataFolder?: string;
}

/** A configuration that is given in code, in place of a file. */
export interface Setup extends Config {
  baseFolder: string;
  /** Runs in `start` once the schema is ready, before any job does. It also gets the data folder. */
  prepare?: (platform: Platform, folder: string) => Promise<void>;
}

/** What the commands work on: a checked configuration, with the flags applied. */
export interface Project extends Setup {
  dataFolder: string;
  configFile: string | undefined;
}

/** The nearest folder, from here upwards, that has a config file or a package.json. */
function findFolder(): string {
  for (let folder = process.cwd(); folder !== dirname(folder); folder = dirname(folder)) {
    if ([...CONFIG_FILES, 'package.json'].some((name) => existsSync(join(folder, name)))) return folder;
  }
  return process.cwd();
}

function platformSettings(config: Config): Omit<PlatformOptions, 'database'> {
  const others = [...OWN_SETTINGS, 'database', 'services', 'prepare', 'configFile'];
  return Object.fromEntries(Object.entries(config).filter(([name]) => !others.includes(name)));
}

function checkConfig(config: Config): Config {
  if (Object(config) !== config) {
    throw new StoreJobsError(CODE, 'It must end with: export default defineConfig({ … })');
  }
  const shared = Object.keys(checkSettings({ database: '' })).filter((name) => name !== 'baseFolder');
  checkOptionNames(config, [...shared, ...OWN_SETTINGS], CODE);
  checkSettings({ ...platformSettings(config), database: '' });
  const { port, concurrency, behindProxy = false, services = {} } = config;
  if (port !== undefined) checkInteger('port', port, 0, 65_535, CODE);
  if (concurrency !== undefined) checkInteger('concurrency', concurrency, 1, 10_000, CODE);
  if (typeof behindProxy !== 'boolean') throw badOption('behindProxy', 'true or false', behindProxy, CODE);
  if (Object(services) !== services) throw badOption('services', 'an object or a function', services, CODE);
  for (const name of ['dataFolder', 'host', 'metricsToken'] as const) {
    if (isBlank(config[name]) || isLabel(config[name], 4096)) continue;
    throw new StoreJobsError(CODE, `"${name}" must be one line of text.`);
  }
  return config;
}

async function readConfig(file: string): Promise<Config> {
  if (!existsSync(file)) throw new StoreJobsError(CODE, `There is no config file at ${file}.`);
  const { Importer } = await import('../../platform/plugins/typescript/importer.js');
  const modules = join(dirname(file), 'node_modules');
  const cache = join(modules, '.cache', 'storejobs');
  const importer = new Importer(file, {
    // Compiling takes longer than most commands do.
    cacheFolder: existsSync(modules) ? cache : undefined,
    interopDefault: false,
    virtualModules: { storejobs: pluginApi, 'storejobs/config': { defineConfig } },
  });
  try {
    const config = checkConfig(((await importer.import(file)) as { default: Config }).default);
    // Isolated plugins can read node_modules, and the config may hold keys.
    if (config.plugins?.some(isIsolatedSource)) await rm(cache, { recursive: true, force: true });
    return config;
  } catch (cause) {
    throw new StoreJobsError(CODE, `${file}: ${messageOf(cause)}`, { cause });
  }
}

/** Where the project is, without reading its configuration. */
export function locateProject(
  flags: ProjectFlags,
  setup?: Setup,
): Pick<Project, 'baseFolder' | 'configFile'> {
  if (flags.config) return { baseFolder: dirname(resolve(flags.config)), configFile: resolve(flags.config) };
  if (setup) return { baseFolder: resolve(setup.baseFolder), configFile: undefined };
  const baseFolder = findFolder();
  return { baseFolder, configFile: CONFIG_FILES.map((name) => join(baseFolder, name)).find(existsSync) };
}

/** Flags and their environment variables come first, then the config file, then the defaults. */
export async function loadProject(flags: ProjectFlags, setup?: Setup): Promise<Project> {
  const { baseFolder, configFile } = locateProject(flags, setup);
  const config = configFile === undefined ? (setup ?? {}) : await readConfig(configFile);
  const database = flags.databaseUrl || config.database;
  return {
    ...config,
    baseFolder,
    configFile,
    plugins: config.plugins ?? (existsSync(join(baseFolder, 'plugins')) ? ['./plugins'] : []),
    database: isBlank(database) ? undefined : database,
    dataFolder: flags.dataFolder
      ? resolve(flags.dataFolder)
      : resolve(baseFolder, config.dataFolder || '.storejobs'),
  };
}

/** Makes the data folder if it is missing. It holds a database and a password, so git is told to ignore it. */
export async function makeDataFolder(folder: string): Promise<void> {
  const made = await mkdir(folder, { recursive: true, mode: 0o700 });
  if (made !== undefined) await writeFile(join(folder, '.gitignore'), '*\n');
}

/** Runs `work` with the platform's options, on the configured database or else on the private one. */
export async function withOptions<Result>(
  project: Project,
  work: (options: PlatformOptions) => Promise<Result>,
): Promise<Result> {
  const settings = platformSettings(project);
  if (project.database !== undefined) return work({ ...settings, database: project.database });
  await makeDataFolder(project.dataFolder);
  const encryptionKeys = [...(settings.encryptionKeys ?? []), ...(await privateKeys(project.dataFolder))];
  const cluster = await startPrivateCluster({ folder: project.dataFolder });
  try {
    return await work({ ...settings, database: cluster.url, encryptionKeys });
  } finally {
    await cluster.stop();
  }
}
