import { messageOf, StoreJobsError } from '../contract/errors.js';
import type { Logger } from '../contract/logger.js';
import type { HostServices, IHostedService, IPlugin } from '../contract/plugin.js';
import { endsWithin, startTimer } from '../support/time.js';

/** How long a service has to return once its signal has aborted. */
const AFTER_ABORT_MS = 50;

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

  /** Ends early if the signal aborts. After a failure, `stop` stops those that had started. */
  async start(signal: AbortSignal): Promise<void> {
    for (const service of this.services) {
      if (signal.aborted) return;
      const starting = (async () => service.start(signal, { ...this.host }))();
      const started = starting.then(
        () => true,
        () => false,
      );
      this.begun.push({ service, started });
      await starting.catch((cause: unknown) => {
        if (signal.aborted) return;
        const message = `The hosted service "${service.name}" failed to start: ${messageOf(cause)}`;
        throw new StoreJobsError('hosted_service_failed', message, { cause });
      });
    }
  }

  /** All share one timeout. Those whose turn comes after it are still asked, with the signal aborted. */
  async stop(timeoutMs: number): Promise<StopReport> {
    const { logger } = this.host;
    const report = { overran: [] as string[], failed: [] as string[] };
    const endsAt = performance.now() + timeoutMs;
    const controller = new AbortController();
    const reason = new StoreJobsError(
      'platform_stopped',
      `The shutdown timeout of ${timeoutMs} ms has passed.`,
    );
    const timer = startTimer(() => controller.abort(reason), timeoutMs);

    for (const { service, started } of this.begun.splice(0).reverse()) {
      const hadTime = !controller.signal.aborted;
      const stopping = started
        .then((isUp) => (isUp ? service.stop(controller.signal) : undefined))
        .catch((err: unknown) => {
          if (controller.signal.aborted) return;
          report.failed.push(service.name);
          logger.error({ service: service.name, err }, `The hosted service "${service.name}" failed to stop`);
        });
      const ended = await endsWithin(stopping, Math.max(endsAt - performance.now(), 0) + AFTER_ABORT_MS);
      if (ended && !(hadTime && controller.signal.aborted)) continue;
      report.overran.push(service.name);
      logger.error(
        { service: service.name },
        `The hosted service "${service.name}" did not stop in ${timeoutMs} ms`,
      );
    }
    clearTimeout(timer);
    return report;
  }
}
