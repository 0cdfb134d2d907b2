import { once } from 'node:events';
import type { Command } from 'commander';
import { Client } from './client.js';
import { EXIT, type Outcome, report } from './outcome.js';
import { loadProject, locateProject, type ProjectFlags, type Setup, withOptions } from './project.js';

/** The flag of the commands that work on one store. */
export interface StoreFlag {
  store?: string;
}

/** Adds a command that works on one store, and so takes `--store`. */
export function storeCommand(parent: Command, usage: string, description: string): Command {
  return parent
    .command(usage)
    .description(description)
    .option('-s, --store <id>', "the store, or '*' for the platform; needless if there is one store");
}

async function interruption(): Promise<Outcome> {
  await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  // Under npx one Ctrl-C arrives twice, and the private database has yet to be stopped.
  process.on('SIGINT', () => {});
  return { json: { interrupted: true }, lines: ['Interrupted.'], exitCode: EXIT.interrupted };
}

/** Wraps a command's work in what the global options ask for: the project, the database and the form of output. */
export class CommandRunner {
  constructor(
    private readonly program: Command,
    private readonly setup: Setup | undefined,
  ) {}

  get asJson(): boolean {
    return this.program.opts()['json'] === true;
  }

  locate() {
    return locateProject(this.program.opts(), this.setup);
  }

  project(flags: ProjectFlags = {}) {
    return loadProject({ ...this.program.opts(), ...flags }, this.setup);
  }

  /** A command's handler that prints the outcome of its work. */
  reporting<Args extends unknown[]>(work: (...args: Args) => Promise<Outcome>) {
    return async (...args: Args): Promise<void> => {
      const outcome = await work(...args);
      if (this.asJson && typeof outcome.json === 'function') outcome.json = await outcome.json();
      report(outcome, this.asJson);
    };
  }

  /** A command's handler whose work needs the database. */
  withClient<Args extends unknown[]>(work: (client: Client, ...args: Args) => Promise<Outcome>) {
    return this.connected((client, ...args: Args) => Promise.race([interruption(), work(client, ...args)]));
  }

  /** The same for work that has to tidy up when it is interrupted. Its signal aborts, and it is waited for. */
  withSignal<Args extends unknown[]>(
    work: (client: Client, signal: AbortSignal, ...args: Args) => Promise<Outcome>,
  ) {
    return this.connected(async (client, ...args: Args) => {
      const controller = new AbortController();
      const interrupted = interruption().finally(() => controller.abort());
      try {
        return await work(client, controller.signal, ...args);
      } catch (error) {
        if (controller.signal.aborted && (error as Error).name === 'AbortError') return interrupted;
        throw error;
      }
    });
  }

  private connected<Args extends unknown[]>(work: (client: Client, ...args: Args) => Promise<Outcome>) {
    return this.reporting(async (...args: Args) => {
      const project = await this.project();
      return withOptions(project, async (options) => {
        const client = await Client.open(project, options);
        try {
          return await work(client, ...args);
        } finally {
          await client.platform.stop({ timeoutMs: 1000 });
        }
      });
    });
  }
}
