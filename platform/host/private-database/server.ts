import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Programs } from './programs.js';
import { endOfLog, failure } from './server-log.js';
import { type Site, SOCKET_FOLDER_PREFIX, spawnOn } from './site.js';

const run = promisify(execFile);

/** No port is opened: the number is only part of the socket's name. */
const PORT = 5432;
const SOCKET_NAME = `.s.PGSQL.${PORT}`;
const POLL_MS = 20;
const START_TIMEOUT_MS = 10 * 60_000;
const STOP_TIMEOUT_MS = 60_000;
const OLD_BACKENDS_TIMEOUT_MS = 60_000;

/** `fast` writes a checkpoint first. `immediate` is a crash, from which the next start recovers. */
export type StopMode = 'fast' | 'immediate';

/** PostgreSQL's settings by name, such as `{ max_connections: 200 }`. */
export type ServerSettings = Readonly<Record<string, string | number | boolean>>;

/** The PostgreSQL server of one data folder, whichever process started it. */
export class Server {
  readonly url: string;
  private readonly pidFile: string;
  private readonly socket: string;

  constructor(
    private readonly site: Site,
    private readonly programs: Programs,
    private readonly settings: ServerSettings,
  ) {
    this.url = `postgresql://postgres@${encodeURIComponent(site.socketFolder)}:${PORT}/postgres?sslmode=disable`;
    this.pidFile = join(site.dataFolder, 'postmaster.pid');
    this.socket = join(site.socketFolder, SOCKET_NAME);
  }

  /** Whether the server takes connections. */
  async isReady(): Promise<boolean> {
    return (await this.running())?.status === 'ready' && existsSync(this.socket);
  }

  /** Takes over a server that is running, or starts one. Needs the site's lock. */
  async start(): Promise<void> {
    if (await this.isReady()) return;
    // One may be halfway up or down, or have lost its socket to a cleaning of /tmp.
    await this.stop('fast');

    const deadline = performance.now() + OLD_BACKENDS_TIMEOUT_MS;
    while (!(await this.launch())) {
      // The backends of a killed server take a moment to notice, and PostgreSQL will not start beside them.
      const lastLines = (await endOfLog(this.site)).split('\n').slice(-3).join('\n');
      const mustWait = lastLines.includes('pre-existing shared memory block');
      if (!mustWait || performance.now() > deadline) throw await failure(this.site, 'did not start');
      await sleep(250);
    }
  }

  /** Stops the server, if it runs, and waits until it has gone. Needs the site's lock. */
  async stop(mode: StopMode): Promise<void> {
    const running = await this.running();
    if (!running) return;
    try {
      process.kill(running.pid, mode === 'fast' ? 'SIGINT' : 'SIGQUIT');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }

    const deadline = performance.now() + STOP_TIMEOUT_MS;
    while (await this.isServer(running.pid)) {
      if (performance.now() > deadline) throw await failure(this.site, 'did not stop in time');
      await sleep(POLL_MS);
    }
  }

  /** Starts a server. Resolves to true when it is ready, or to false if it exits first. */
  private async launch(): Promise<boolean> {
    await this.removeStaleLocks();
    const settings = {
      listen_addresses: '',
      ...this.settings,
      port: PORT,
      unix_socket_directories: this.site.socketFolder,
    };
    const args = Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
    const child = spawnOn(this.site, this.site.dataFolder, this.programs.postgres, args);
    await once(child, 'spawn');
    child.unref();

    const deadline = performance.now() + START_TIMEOUT_MS;
    while (!(await this.isReady())) {
      if (child.exitCode !== null || child.signalCode !== null) return false;
      if (performance.now() > deadline) throw await failure(this.site, 'did not start in time');
      await sleep(POLL_MS);
    }
    return true;
  }

  /**
   * PostgreSQL trusts a lock file while any process has its id: a killed server that nobody has reaped, or
   * another program after a reboot. Its check of shared memory still keeps two servers off one folder.
   */
  private async removeStaleLocks(): Promise<void> {
    const { socketFolder } = await this.readPidFile();
    const startedByHand = socketFolder !== '' && !socketFolder.startsWith(SOCKET_FOLDER_PREFIX);
    if (startedByHand || (await this.running())) return;
    await rm(this.pidFile, { force: true });
    await rm(`${this.socket}.lock`, { force: true });
  }

  private async running(): Promise<{ pid: number; status: string } | undefined> {
    const recorded = await this.readPidFile();
    return recorded.pid > 0 && (await this.isServer(recorded.pid)) ? recorded : undefined;
  }

  private async readPidFile(): Promise<{ pid: number; socketFolder: string; status: string }> {
    const lines = (await readFile(this.pidFile, 'utf8').catch(() => '')).split('\n');
    return { pid: Number(lines[0]), socketFolder: lines[4] ?? '', status: lines[7]?.trim() ?? '' };
  }

  private async isServer(pid: number): Promise<boolean> {
    const commandLine = await commandLineOf(pid).catch(() => '');
    return commandLine.includes(`unix_socket_directories=${this.site.socketFolder}`);
  }
}

async function commandLineOf(pid: number): Promise<string> {
  if (process.platform === 'linux') return readFile(`/proc/${pid}/cmdline`, 'utf8');
  return (await run('ps', ['-ww', '-o', 'command=', '-p', String(pid)])).stdout;
}
