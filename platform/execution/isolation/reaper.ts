import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';

const SHELL = '/bin/sh';
const IN_SHELL = 'trap "" INT TERM; while read -r line; do pids=$line; done; [ -z "$pids" ] || kill -9 $pids';

/** For an image that has no shell. It takes far more memory. */
const IN_NODE = `
  let pids = '';
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
  require('node:readline').createInterface(process.stdin).on('line', (line) => (pids = line)).on('close', () => {
    for (const pid of pids.split(' ').filter(Boolean)) try { process.kill(pid, 'SIGKILL'); } catch {}
  });`;

/**
 * Kills the guests if the node dies, which a guest that is in a loop would never notice. It is a small process that
 * reads lists of process ids from the node, and kills the last list when its input closes.
 */
export class Reaper {
  /** Resolves when its process has ended, which that does after the last guest. */
  gone: Promise<unknown> = Promise.resolve();
  private readonly pids = new Set<number>();
  private process: ChildProcess | undefined;

  constructor(private readonly hasShell = existsSync(SHELL)) {}

  /** Watches over a child until it exits. */
  adopt(child: ChildProcess): void {
    const { pid } = child;
    // Windows ends a process's children with it.
    if (pid === undefined || process.platform === 'win32') return;
    this.pids.add(pid);
    this.update();
    child.once('exit', () => {
      this.pids.delete(pid);
      this.update();
    });
  }

  private update(): void {
    const { stdin } = (this.process ??= this.start());
    stdin?.write(`${[...this.pids].join(' ')}\n`);
    if (this.pids.size > 0) return;
    stdin?.end();
    this.process = undefined;
  }

  private start(): ChildProcess {
    const [program, ...args] = this.hasShell ? [SHELL, '-c', IN_SHELL] : [process.execPath, '-e', IN_NODE];
    const reaper = spawn(program!, args, { stdio: ['pipe', 'ignore', 'ignore'], env: {}, detached: true });
    // If it fails or is killed, the next change to the list starts another.
    const forget = () => this.process === reaper && (this.process = undefined);
    reaper.on('error', forget).on('exit', forget).stdin?.on('error', forget);
    this.gone = new Promise((resolve) => reaper.once('close', resolve));
    return reaper;
  }
}
