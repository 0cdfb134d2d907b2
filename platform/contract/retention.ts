/** For how many days each kind of record is kept. `Infinity` keeps it for good. */
export interface Retention {
  /** Jobs and batches that succeeded. 7 by default. */
  readonly succeededDays: number;
  /** Jobs and batches that were cancelled. 7 by default. */
  readonly cancelledDays: number;
  /** Jobs and batches that failed, and so can still be retried. 90 by default. */
  readonly failedDays: number;
  /** Lines of the stores' event logs. 30 by default. */
  readonly eventLogDays: number;
  /** Published events, with their idempotency keys. 7 by default. */
  readonly eventsDays: number;
  /** Job keys that no job is using, and the HTTP API's idempotency keys. 7 by default. */
  readonly keysDays: number;
  /** The counts behind the admin's charts. 8 by default, which is also the most that they show. */
  readonly statisticsDays: number;
  /** Entries of the audit trail. 365 by default. */
  readonly auditDays: number;
}

/** What applies unless the host says otherwise. */
export const DEFAULT_RETENTION: Retention = {
  succeededDays: 7,
  cancelledDays: 7,
  failedDays: 90,
  eventLogDays: 30,
  eventsDays: 7,
  keysDays: 7,
  statisticsDays: 8,
  auditDays: 365,
};
