import type { Hint } from '../database/hint.js';
import type { Session } from '../database/session.js';
import { abortReasons } from '../execution/interruption.js';
import type { JobSurroundings } from '../execution/job-data.js';
import type { LoadedType } from '../plugins/registry.js';
import { Loop } from '../support/loop.js';
import { endsWithin } from '../support/time.js';
import type { Membership } from '../worker/membership.js';
import type { InProcessJob, InProcessSettings } from './in-process-job.js';
import { InProcessReader } from './in-process-reader.js';
import { InProcessReporter } from './in-process-reporter.js';

/** Each tick looks at every schedule, so due times that are this close share one. */
const SHORTEST_TICK_MS = 20;
/** The wall clock can be set while a timer runs, so it is read again at least this often. */
const LONGEST_TICK_MS = 1000;

interface InProcessParts {
  engine: Session;
  membership: Membership;
  types: readonly LoadedType[];
  surroundings: JobSurroundings;
}

/** One plugin's runs. Each plugin has its own `concurrency`, so one that runs for every store holds up no other. */
interface PluginRuns {
  /** The jobs that are due and wait for a free slot, in the order that they became due. */
  readonly waiting: Set<InProcessJob>;
  readonly running: Map<InProcessJob, Promise<void>>;
}

/** Runs this node's in-process jobs from timers of its own, so they go on while the database is away. */
export class InProcessRunner {
  private readonly runsByType: ReadonlyMap<LoadedType, PluginRuns>;
  private readonly reader: InProcessReader;
  private readonly reporter: InProcessReporter;
  private readonly ticker: Loop;
  private readonly starter: Loop;

  constructor(
    { engine, membership, types, surroundings }: InProcessParts,
    private readonly settings: InProcessSettings,
  ) {
    const { logger } = settings;
    const changed = (job: InProcessJob) => this.reporter.add(job);
    this.runsByType = new Map(types.map((type) => [type, { waiting: new Set(), running: new Map() }]));
    this.reader = new InProcessReader(engine, types, { settings, surroundings, changed }, () =>
      this.ticker.wake(),
    );
    this.reporter = new InProcessReporter(engine, membership, logger);
    this.ticker = new Loop('Timing in-process jobs', logger, async () => this.tick());
    this.starter = new Loop('Starting in-process jobs', logger, async () => this.startWaiting());
    // A node that is presumed dead loses its reported runs, so it reports them all again.
    membership.on('presumedDead', () => this.reader.jobs.forEach(changed));
  }

  start(): void {
    this.reader.start();
    this.reporter.start(Infinity);
    this.ticker.start(Infinity);
    this.starter.start(Infinity);
  }

  hear(hint: Hint): void {
    if (hint[0] === 'schedules') this.reader.readSoon();
  }

  /** Stops, and aborts the running jobs at once, since nothing depends on an in-process run finishing. */
  async stop(timeoutMs: number): Promise<void> {
    const ending = [this.reader, this.reporter, this.ticker, this.starter].map((part) => part.stop());
    for (const { waiting, running } of this.runsByType.values()) {
      waiting.clear();
      for (const job of running.keys()) job.current?.abort(abortReasons.stopping());
      ending.push(...running.values());
    }
    await endsWithin(Promise.all(ending), timeoutMs);
  }

  private tick(): number {
    const now = Date.now();
    let nextAt = now + LONGEST_TICK_MS;
    for (const job of this.reader.jobs) {
      if (job.isDue(now) && job.current) job.skip(now);
      if (job.isDue(now)) {
        this.runsByType.get(job.type)!.waiting.add(job);
        this.starter.wake();
      }
      nextAt = Math.min(nextAt, job.dueAt);
    }
    return Math.max(nextAt - Date.now(), SHORTEST_TICK_MS);
  }

  /** Starts waiting jobs in the free slots, and then returns, so that the node can serve requests between runs. */
  private startWaiting(): number {
    for (const { waiting, running } of this.runsByType.values()) {
      for (const job of waiting) {
        if (running.size >= this.settings.concurrency) break;
        waiting.delete(job);
        const now = Date.now();
        if (!job.isDue(now)) continue;
        const ended = job.run(now).then(() => {
          running.delete(job);
          if (waiting.size > 0) this.starter.wake();
        });
        running.set(job, ended);
      }
    }
    return Infinity;
  }
}
