import { setTimeout as sleep } from 'node:timers/promises';
import { DATABASE_WAS_DOWN } from '../../support/exit-codes.js';
import { spawnNode } from '../../support/node-process.js';

const JOBS = new URL('jobs.ts', import.meta.url);
const START_TIMEOUT_MS = 120_000;

/** One place in the fleet, which one process after another fills, as under a process manager. */
export class Member {
  /** Whether a fault is acting on it. */
  isTroubled = false;
  /** The process that fills the place now, and the name that it has among the nodes. */
  node;
  nodeName;
  /** Exits that nobody asked for, and graceful stops that failed. */
  problems = [];
  #options;
  #nodes = [];
  #isRemoved = false;

  constructor(name, proxy, { params, ...options }) {
    this.name = name;
    this.proxy = proxy;
    this.isScheduler = params.isScheduler;
    this.#options = { ...options, params, plugins: JOBS, database: proxy.url, reportsErrors: true };
  }

  /** What its processes have reported. */
  get events() {
    return this.#nodes.flatMap((node) => node.events);
  }

  /** Starts a process, again and again while the database is down. */
  async start() {
    while (!this.#isRemoved) {
      const name = `${this.name} #${this.#nodes.length + 1}`;
      const node = spawnNode({ ...this.#options, start: { name } });
      this.#nodes.push(node);
      await node.up(START_TIMEOUT_MS);
      if (node.child.exitCode === DATABASE_WAS_DOWN) {
        await sleep(500);
        continue;
      }
      [this.node, this.nodeName] = [node, name];
      void node.exited.then(([code, signal]) => {
        const wasAsked = node.child.killed && (code === 0 || signal === 'SIGKILL');
        if (!wasAsked) this.problems.push(`${name} exited with ${code ?? signal}`);
      });
      return;
    }
  }

  /** Starts a new process, and then stops the old one gracefully. */
  async replace() {
    const old = this.node;
    await this.start();
    await old.stop();
  }

  async remove() {
    this.#isRemoved = true;
    await Promise.all(this.#nodes.map((node) => node.kill()));
  }
}
