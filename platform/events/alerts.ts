import { ALERT_EXCHANGE } from '../contract/alerts.js';
import { isStoreJobsError } from '../contract/errors.js';
import type { Logger } from '../contract/logger.js';
import type { Middleware } from '../contract/middleware.js';
import { type Alert, ALERT_MARK, alertOverdue, deleteAlerts, readAlerts } from '../storage/alerts.js';
import type { Database } from '../storage/database.js';
import type { Hint } from '../storage/hints.js';
import { Loop } from '../support/loop.js';
import type { Publisher } from './publisher.js';

const OVERDUE_AFTER_MS = 5 * 60_000;
const LOOK_EVERY_MS = 60_000;
const ALERTS_PER_STEP = 500;

/** Marks whatever is scheduled or published through it as coming from an alert. */
export const markAsAlert: Middleware = {
  schedule(call, next) {
    call.context[ALERT_MARK] = 'true';
    return next();
  },
};

/** Publishes failed jobs and overdue schedules as events. Any number of job servers can do so at once. */
export class AlertPublisher {
  private readonly loop: Loop;
  private lookedAt = -Infinity;

  /** `publisher` must mark what it publishes. */
  constructor(
    private readonly database: Database,
    private readonly publisher: Publisher,
    private readonly logger: Logger,
  ) {
    this.loop = new Loop('Publishing alerts', logger, () => this.step());
  }

  start(): void {
    this.loop.start();
  }

  hear(hint: Hint): void {
    if (hint[0] === 'alerts') this.loop.wake();
  }

  stop(): Promise<void> {
    return this.loop.stop();
  }

  private async step(): Promise<number> {
    if (performance.now() - this.lookedAt >= LOOK_EVERY_MS) {
      await alertOverdue(this.database, OVERDUE_AFTER_MS);
      this.lookedAt = performance.now();
    }
    const alerts = await readAlerts(this.database, ALERTS_PER_STEP);
    await Promise.all(alerts.map((alert) => this.publish(alert)));
    if (alerts.length > 0) await deleteAlerts(this.database, alerts);
    return alerts.length === ALERTS_PER_STEP ? 0 : this.lookedAt + LOOK_EVERY_MS - performance.now();
  }

  private async publish({ no, tenantId, routingKey, data }: Alert): Promise<void> {
    if (tenantId === null) return;
    const options = { exchange: ALERT_EXCHANGE, idempotencyKey: `${ALERT_MARK} ${no}` };
    try {
      await this.publisher.publish(tenantId, routingKey, data, options);
    } catch (err) {
      if (isStoreJobsError(err, 'database_unavailable') || isStoreJobsError(err, 'platform_stopped'))
        throw err;
      // Trying again would not help, and would hold up the other stores' alerts.
      this.logger.error({ tenantId, routingKey, data, err }, 'An alert could not be published');
    }
  }
}
