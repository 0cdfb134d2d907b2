import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readdir, realpath } from 'node:fs/promises';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { promisify } from 'node:util';
import { StoreJobsError } from '../../contract/errors.js';

const run = promisify(execFile);

const OLDEST_MAJOR = 14;

/** Where packages put one folder for each version, mostly off the PATH. */
const VERSIONED_PLACES = [
  { parent: '/usr/lib/postgresql', prefix: '' },
  { parent: '/usr', prefix: 'pgsql-' },
  { parent: '/usr/libexec', prefix: 'postgresql' },
  { parent: '/opt/homebrew/opt', prefix: 'postgresql' },
  { parent: '/usr/local/opt', prefix: 'postgresql' },
  { parent: '/home/linuxbrew/.linuxbrew/opt', prefix: 'postgresql' },
  { parent: '/Applications/Postgres.app/Contents/Versions', prefix: '' },
];

/** One installation of PostgreSQL's server programs. */
export interface Programs {
  readonly major: number;
  readonly initdb: string;
  readonly postgres: string;
}

/** What the programs must be, and where to look for them. */
export interface ProgramSearch {
  /** The major version that made an existing data folder. No other can open it. */
  readonly madeBy?: { readonly major: number; readonly folder: string } | undefined;
  /** Folders to search in place of the PATH and the usual places. */
  readonly folders?: readonly string[] | undefined;
}

/** The first suitable installation: on the PATH, then `pg_config`'s, then the newest in the usual places. */
export async function findPrograms({ madeBy, folders }: ProgramSearch = {}): Promise<Programs> {
  if (process.platform === 'win32') {
    throw new StoreJobsError(
      'postgres_missing',
      'The private database needs Unix sockets and signals, so it does not run on Windows. ' +
        'Set DATABASE_URL to a PostgreSQL server, or use WSL.',
    );
  }
  const unsuitable = new Set<number>();
  for await (const folder of folders ?? usualFolders()) {
    const programs = await programsIn(folder);
    if (!programs) continue;
    if (madeBy ? programs.major === madeBy.major : programs.major >= OLDEST_MAJOR) return programs;
    unsuitable.add(programs.major);
  }

  const found = unsuitable.size > 0 ? `only version ${[...unsuitable].join(' and ')}` : 'none';
  const message =
    madeBy && unsuitable.size > 0
      ? `The database in ${madeBy.folder} needs the programs of PostgreSQL ${madeBy.major}, which made it, ` +
        `and this machine has ${found}. Install version ${madeBy.major}, or move that folder away to start empty.`
      : `The private database needs the server programs of PostgreSQL ${OLDEST_MAJOR} or later, ` +
        `and this machine has ${found}. Install them with: ${installAdvice()}`;
  throw new StoreJobsError('postgres_missing', message);
}

/** The shell command that installs this system's PostgreSQL package, and whether it must run as root. */
export function installCommand(): { command: string; needsRoot: boolean } {
  if (process.platform === 'darwin') return { command: 'brew install postgresql@17', needsRoot: false };
  const commands = {
    '/usr/bin/dnf': 'dnf install -y postgresql-server',
    '/usr/bin/zypper': 'zypper install -y postgresql-server',
    '/usr/bin/pacman': 'pacman -S --noconfirm postgresql',
    '/sbin/apk': 'apk add postgresql',
  };
  const other = Object.entries(commands).find(([manager]) => existsSync(manager));
  return { command: other?.[1] ?? 'apt-get update && apt-get install -y postgresql', needsRoot: true };
}

function installAdvice(): string {
  const { command, needsRoot } = installCommand();
  return needsRoot && process.getuid?.() !== 0 ? `sudo sh -c '${command}'` : command;
}

async function* usualFolders(): AsyncGenerator<string> {
  yield* (process.env['PATH'] ?? '').split(delimiter).filter((folder) => isAbsolute(folder));

  const configured = await outputOf('pg_config', '--bindir');
  if (configured) yield configured;

  for (const { parent, prefix } of VERSIONED_PLACES) {
    const names = await readdir(parent).catch(() => []);
    const newestFirst = names
      .filter((name) => name.startsWith(prefix))
      .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }));
    for (const name of newestFirst) yield* [join(parent, name, 'bin'), join(parent, name)];
  }
}

async function programsIn(folder: string): Promise<Programs | undefined> {
  if (!existsSync(join(folder, 'initdb'))) return undefined;
  // Links on the PATH may lead to different versions, so take the server that lies beside the real initdb.
  const initdb = await realpath(join(folder, 'initdb'));
  const postgres = join(dirname(initdb), 'postgres');
  const major = /\(PostgreSQL\) (\d+)/.exec(await outputOf(postgres, '--version'))?.[1];
  return major ? { major: Number(major), initdb, postgres } : undefined;
}

/** What a program prints, or nothing if it is absent or broken. */
async function outputOf(program: string, argument: string): Promise<string> {
  const { stdout } = await run(program, [argument]).catch(() => ({ stdout: '' }));
  return stdout.trim();
}
