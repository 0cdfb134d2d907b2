import { isStoreJobsError } from '../contract/errors.js';
import type { Logger } from '../contract/logger.js';
import type { Middleware } from '../contract/middleware.js';
import type { Database } from '../database/database.js';
import type { Hint } from '../database/hint.js';
import { ALERT_MARK } from '../queue/job-meta.js';
import { Loop } from '../support/loop.js';
import { addressAlerts, type Alert, deleteAlerts, readWaitingAlerts } from './alert-queries.js';
import type { Publisher } from './publisher.js';
import { isRefusal } from './refusal.js';

/** Alerts are announced by hints, which may be lost. */
const LOOK_EVERY_MS = 60_000;
const ALERTS_PER_STEP = 500;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 10_000;
const REPORT_EVERY_MS = 60_000;

/** Marks whatever is scheduled or published through it as coming from an alert. */
export const markAsAlert: Middleware = {
  schedule(call, next) {
    call.context[ALERT_MARK] = 'true';
    return next();
  },
};

/**
 * Publishes stored alerts as events. Any number of job servers can do so at once. An alert is kept until it has been
 * published or refused.
 */
export class AlertPublisher extends Loop {
  /** Stores with an alert that could not be published. They are skipped until `retryAt`, so other stores go on. */
  private readonly skippedTenants = new Set<string>();
  private retryAt = Infinity;
  private pauseMs = FIRST_PAUSE_MS;
  private reportedAt = -Infinity;

  /** `publisher` must have the `markAsAlert` middleware. */
  constructor(
    private readonly database: Database,
    private readonly publisher: Publisher,
    logger: Logger,
  ) {
    super('Publishing alerts', logger, () => this.pass());
  }

  hear(hint: Hint): void {
    if (hint[0] === 'alerts') this.wake();
  }

  private async pass(): Promise<number> {
    const addressed = await this.database.call(addressAlerts, { most: ALERTS_PER_STEP });
    const alerts = await readWaitingAlerts(this.database, ALERTS_PER_STEP, [...this.skippedTenants]);
    const isDone = await Promise.all(alerts.map((alert) => this.publish(alert)));
    const done = alerts.filter((_, index) => isDone[index]);
    if (done.length > 0) await deleteAlerts(this.database, done);
    if (Math.max(addressed, alerts.length) === ALERTS_PER_STEP) return 0;

    // Held stores get their next try only here, when every other store has been served.
    if (this.skippedTenants.size === 0) this.pauseMs = FIRST_PAUSE_MS;
    if (performance.now() >= this.retryAt) {
      this.skippedTenants.clear();
      this.retryAt = Infinity;
      this.pauseMs = Math.min(this.pauseMs * 2, LONGEST_PAUSE_MS);
      return 0;
    }
    return Math.min(this.retryAt - performance.now(), LOOK_EVERY_MS);
  }

  /** Publishes one alert, or drops it if it is refused. False if it has to be tried again. */
  private async publish({ no, tenantId, exchange, routingKey, data, onlyTypes }: Alert): Promise<boolean> {
    if (tenantId === null) return true;
    const options = { exchange, idempotencyKey: `${ALERT_MARK} ${no}`, mandatory: onlyTypes !== null };
    try {
      await this.publisher.publish(tenantId, routingKey, data, options, {
        onlyTypes: onlyTypes ?? undefined,
      });
    } catch (err) {
      // An event that has made no job would be shown to merchants, so none is stored.
      if (isStoreJobsError(err, 'unroutable')) return true;
      if (isStoreJobsError(err, 'platform_stopped')) throw err;
      if (!isRefusal(err)) {
        this.hold(tenantId, err);
        return false;
      }
      this.logger.error({ tenantId, routingKey, data, err }, 'An alert was refused, and is dropped');
    }
    return true;
  }

  private hold(tenantId: string, err: unknown): void {
    const now = performance.now();
    this.skippedTenants.add(tenantId);
    this.retryAt = Math.min(this.retryAt, now + this.pauseMs);
    if (now - this.reportedAt < REPORT_EVERY_MS) return;
    this.reportedAt = now;
    this.logger.error({ tenantId, err }, 'Alerts are held, and will be tried again');
  }
}
