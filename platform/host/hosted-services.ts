import { messageOf, StoreJobsError } from '../contract/errors.js';
import type { Logger } from '../contract/logger.js';
import type { HostServices, IHostedService, IPlugin } from '../contract/plugin.js';
import { endsWithin, startTimer } from '../support/time.js';

/** How long a service has to return once its signal has aborted. */
const AFTER_ABORT_MS = 50;
/** A start has no time limit, but one that takes this long is named in the log. */
const SLOW_START_MS = 10_000;

/** The hosted services that did not stop cleanly, by name. */
export interface StopReport {
  /** Still stopping when the shutdown timeout had passed. */
  readonly overran: readonly string[];
  /** Threw from `stop`. */
  readonly failed: readonly string[];
}

/** Whether a loaded plugin is a hosted service. */
export function isHostedService(plugin: IPlugin): plugin is IHostedService {
  const { start, stop } = plugin as Partial<IHostedService>;
  return typeof start === 'function' && typeof stop === 'function';
}

/** Starts hosted services in order, and stops them in reverse. */
export class HostedServices {
  /** Each service whose `start` has been called, with whether that came to succeed. */
  private readonly begun: { service: IHostedService; started: Promise<boolean> }[] = [];

  constructor(
    private readonly services: readonly IHostedService[],
    private readonly host: { logger: Logger; services: HostServices },
  ) {}

  /**
   * Ends as soon as the signal aborts, even if a service ignores it. After that or a failure, `stop` stops those
   * that have started.
   */
  async start(signal: AbortSignal): Promise<void> {
    const stopping = new Promise<void>((resolve) => signal.addEventListener('abort', () => resolve()));
    for (const service of this.services) {
      if (signal.aborted) return;
      // Called a moment later, so that it is on the list even if it stops the platform at once.
      const starting = Promise.resolve().then(() => service.start(signal, { ...this.host }));
      const started = starting.then(
        () => true,
        () => false,
      );
      this.begun.push({ service, started });
      const ended = Promise.race([starting, stopping]);
      if (!(await endsWithin(ended, SLOW_START_MS))) {
        this.host.logger.warn({ service: service.name }, `${subject(service)} is still starting`);
      }
      await ended.catch((cause: unknown) => {
        if (signal.aborted) return;
        const message = `${subject(service)} failed to start: ${messageOf(cause)}`;
        throw new StoreJobsError('hosted_service_failed', message, { cause });
      });
    }
  }

  /** All share one timeout. Those whose turn comes after it are still asked, with the signal aborted. */
  async stop(timeoutMs: number): Promise<StopReport> {
    const report = { overran: [] as string[], failed: [] as string[] };
    const endsAt = performance.now() + timeoutMs;
    const controller = new AbortController();
    const { signal } = controller;
    const timeOut = () =>
      controller.abort(
        new StoreJobsError('platform_stopped', `The shutdown timeout of ${timeoutMs} ms has passed.`),
      );
    const timer = startTimer(timeOut, timeoutMs);

    for (const { service, started } of this.begun.splice(0).reverse()) {
      const hadTime = !signal.aborted && performance.now() < endsAt;
      const stopping = started.then((isUp) => (isUp ? service.stop(signal) : undefined));
      const ended = await endsWithin(stopping, Math.max(endsAt - performance.now(), 0) + AFTER_ABORT_MS);
      // A service that blocks the event loop keeps the timer from firing.
      if (performance.now() >= endsAt) timeOut();

      if (!ended || (hadTime && signal.aborted)) {
        report.overran.push(service.name);
        this.host.logger.error(
          { service: service.name },
          `${subject(service)} did not stop in ${timeoutMs} ms`,
        );
        continue;
      }
      await stopping.catch((err: unknown) => {
        report.failed.push(service.name);
        this.host.logger.error({ service: service.name, err }, `${subject(service)} failed to stop`);
      });
    }
    clearTimeout(timer);
    return report;
  }
}

function subject({ name }: IHostedService): string {
  return `The hosted service "${name}"`;
}
