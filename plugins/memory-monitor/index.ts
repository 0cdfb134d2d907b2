import type { IHostedService, Logger } from 'storejobs';

const MEGABYTE = 1024 * 1024;

/** A hosted service: it lives as long as its node, and logs the node's memory use. */
export class MemoryMonitor implements IHostedService {
  readonly name = 'Memory monitor';
  readonly description = "Logs the process's memory use, and warns when it is high.";
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly settings = { everyMs: 60_000, warnAboveMegabytes: 1024 }) {}

  start(_signal: AbortSignal, { logger }: { logger: Logger }): void {
    this.timer = setInterval(() => this.report(logger), this.settings.everyMs);
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private report(logger: Logger): void {
    const { rss, heapUsed } = process.memoryUsage();
    const usage = {
      residentMegabytes: Math.round(rss / MEGABYTE),
      heapMegabytes: Math.round(heapUsed / MEGABYTE),
    };
    if (usage.residentMegabytes > this.settings.warnAboveMegabytes) logger.warn(usage, 'Memory use is high');
    else logger.info(usage, 'Memory use');
  }
}
