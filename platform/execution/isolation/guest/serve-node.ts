import { Socket } from 'node:net';
import { dirname } from 'node:path';
import { StoreJobsError } from '../../../contract/errors.js';
import type { IJob } from '../../../contract/plugin.js';
import { findPlugins, initializePlugins, jobTypeIdOf, label } from '../../../plugins/find-plugins.js';
import { ProblemList } from '../../../plugins/problem-list.js';
import { GarbageWatch } from '../../../support/garbage.js';
import { describeForHost } from '../crossing-errors.js';
import { LineSplitter } from '../line-splitter.js';
import { describePlugin } from '../plugin-description.js';
import {
  type LoadOrder,
  machineTime,
  NO_JOB,
  type RunOrder,
  TO_GUEST_FD,
  type ToGuest,
} from '../protocol.js';
import { GuestJobData } from './guest-job-data.js';
import { GuestRun } from './guest-run.js';
import { applyProcessRules } from './process-rules.js';
import { announceStart, announceTurns, currentTicket, runAs, tell, tellSoon } from './turns.js';

/** The inside of a guest: loads one source, and runs the jobs that the node sends. */
class Guest {
  private readonly jobs = new Map<string | undefined, IJob>();
  private readonly runs = new Map<number, GuestRun>();
  private readonly parked = new GarbageWatch<number>();
  private readonly forget = (ticket: number) => this.runs.delete(ticket);
  private settings!: LoadOrder;

  constructor(private readonly hostModule: object) {}

  get speaker(): string {
    return this.runs.get(currentTicket())?.plugin.name ?? '';
  }

  receive(message: ToGuest): void {
    if (message[0] === 'run') return this.start(message[1], message[2], message[3]);
    if (message[0] === 'ping') return tell(['pong']);
    if (message[0] === 'collect') return this.collect();
    if (message[0] === 'load') return void runAs(NO_JOB, () => this.load(message[1]));

    const run = this.runs.get(message[1]);
    if (run === undefined) return;
    if (message[0] === 'over' && message[2]) this.parked.add(run, run.ticket);
    runAs(run.ticket, () => {
      if (message[0] === 'link') run.link.receive(message[2]);
      else if (message[0] === 'over') run.end();
      else run.abort(run.link.revive(message[2]) as StoreJobsError);
    });
  }

  /** Code that may yet make a call or end holds on to its run. */
  private collect(): void {
    this.parked.collectNow();
    tell(['collected', this.parked.takeCollected()]);
  }

  /** The node checks what is described, so that a guest need not load the code for that. */
  private async load(order: LoadOrder): Promise<void> {
    this.settings = order;
    const problems = new ProblemList();
    const options = { baseFolder: dirname(order.path), hostModule: this.hostModule };
    const plugins = await findPlugins([order.path], options, problems);
    const described = plugins.flatMap((loaded) => {
      try {
        this.jobs.set(jobTypeIdOf(loaded.plugin), loaded.plugin as IJob);
        return describePlugin(loaded);
      } catch (error) {
        problems.addThrown(label(loaded), 'one of its members cannot be read as data', error);
        return [];
      }
    });
    if (problems.all.length === 0) await initializePlugins(plugins, problems);
    tell(['loaded', described, problems.all, process.memoryUsage.rss() / 2 ** 20]);
  }

  private start(ticket: number, startBy: number, order: RunOrder): void {
    // The clock is read after the write. So a node that has heard nothing by that time can give the job to another guest.
    announceStart(ticket);
    if (machineTime() > startBy) return tellSoon(['declined', ticket]);

    const plugin = this.jobs.get(order.jobTypeId);
    if (plugin === undefined) {
      const message = `${this.settings.path} has changed since the node loaded it, and lacks this job. Restart the node.`;
      return tellSoon(['threw', ticket, describeForHost(new StoreJobsError('invalid_plugin', message))]);
    }
    const run = new GuestRun(ticket, order, plugin, this.settings, this.forget);
    this.runs.set(ticket, run);
    void runAs(ticket, () => this.execute(run));
  }

  private async execute(run: GuestRun): Promise<void> {
    const { ticket, plugin, order } = run;
    try {
      const json =
        order.fromVersion === undefined
          ? run.toJson(await plugin.execute(new GuestJobData(run)))
          : (JSON.stringify(await plugin.upgradeData!(order.data, order.fromVersion)) ?? '');
      run.codeEnded();
      tellSoon(['returned', ticket, json, run.hasTakenSignal]);
    } catch (thrown) {
      const attempt = order.attempt - (order.spent ?? 0);
      run.codeEnded();
      tellSoon(['threw', ticket, run.describeFailure(thrown, plugin.retry, attempt)]);
    }
  }
}

/** Makes this process a guest of the node that started it. `hostModule` is what plugins get as `storejobs`. */
export function serveNode(hostModule: object): void {
  const guest = new Guest(hostModule);
  applyProcessRules(() => guest.speaker);
  announceTurns();

  const later = setImmediate;
  const lines = new LineSplitter(Infinity);
  const receive = (line: string) => guest.receive(JSON.parse(line) as ToGuest);
  new Socket({ fd: TO_GUEST_FD, readable: true, writable: false })
    .setEncoding('utf8')
    // With a turn of its own, each job goes as far as it can before the next begins.
    .on('data', (chunk: string) => lines.add(chunk).forEach((line) => later(receive, line)))
    .on('close', () => process.exit());
}
