import type { IHostedService, Logger } from 'storejobs';

const MEGABYTE = 1024 * 1024;

/** To change these, list an instance among the plugins: `new MemoryMonitor({ everyMs: 10_000 })`. */
export interface MemoryMonitorSettings {
  /** A minute by default. */
  everyMs?: number;
  /** Of resident memory. 1024 by default. */
  warnAboveMegabytes?: number;
}

/** A hosted service: it lives as long as its node, and logs the node's memory use. */
export class MemoryMonitor implements IHostedService {
  readonly name = 'Memory monitor';
  readonly description = "Logs the process's memory use, and warns when it is high.";
  private readonly everyMs: number;
  private readonly warnAboveMegabytes: number;
  private timer: NodeJS.Timeout | undefined;

  constructor({ everyMs = 60_000, warnAboveMegabytes = 1024 }: MemoryMonitorSettings = {}) {
    this.everyMs = everyMs;
    this.warnAboveMegabytes = warnAboveMegabytes;
  }

  start(_signal: AbortSignal, { logger }: { logger: Logger }): void {
    this.report(logger);
    this.timer = setInterval(() => this.report(logger), this.everyMs);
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
    if (usage.residentMegabytes > this.warnAboveMegabytes) logger.warn(usage, 'Memory use is high');
    else logger.info(usage, 'Memory use');
  }
}
