import { DateTime } from 'luxon';
import { JobSchedule } from '../../platform/index.js';
import { usePlatforms } from '../support/platform.js';
import { until } from '../support/until.js';

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

const EVERY_JOB = ['awaiting', 'scheduled', 'ready', 'running', 'history']
  .map((table) => `SELECT id FROM storejobs.${table}`)
  .join(' UNION ALL ');

/** A daily schedule that cannot come due while a test runs, and its runs: `run(0)` is next, `run(-1)` was last. */
export function distantDaily(hoursAhead = 12) {
  const next = DateTime.utc().plus({ hours: hoursAhead }).startOf('minute');
  const schedule = JobSchedule.daily(next.toFormat('HH:mm'), { timeZone: 'UTC' });
  return { schedule, run: (days) => next.plus({ days }).toJSDate() };
}

/** What a zone's clocks show at an instant. */
export function clockTime(instant, zone) {
  return DateTime.fromJSDate(instant, { zone }).toFormat('HH:mm');
}

/** A job's `execute` that keeps each run's store, time and data in `runs`. */
export function recorder(alsoDo = (_jobData): unknown => undefined) {
  const runs = [];
  async function execute(jobData) {
    const { tenantId, scheduledAt, data, jobId } = jobData;
    runs.push({ tenantId, scheduledAt, data, jobId });
    await alsoDo(jobData);
  }
  return { runs, execute };
}

/** `usePlatforms`, with quick polling and the means to make time pass for schedules. */
export function useSchedulingPlatforms() {
  const open = usePlatforms();

  return async function openScheduling(options = {}) {
    const opened = await open({ pollIntervalMs: 20, ...options });
    const { sql } = opened;
    return {
      ...opened,
      /** As if a store's running schedules had been due since then. */
      dueSince: (instant, tenantId = 'acme') =>
        sql(
          `UPDATE storejobs.schedules SET due_at = ?, planned = true
           WHERE tenant = storejobs.tenant_no(?) AND due_at IS NOT NULL`,
          [instant, tenantId],
        ),
      /** Waits until a scheduler has dealt with every schedule that is due. */
      caughtUp: () =>
        until(async () => (await sql('SELECT FROM storejobs.schedules WHERE due_at <= now()')).length === 0),
      /** How many jobs there are, in any store and state. */
      jobsMade: async () => (await sql(EVERY_JOB)).length,
      /** Adds the stores `store-1` and on. */
      addStores: (count) =>
        sql(
          `SELECT count(storejobs.add_tenant('store-' || n, '', (ARRAY['UTC', 'Asia/Tokyo', 'Europe/Paris'])[n % 3 + 1]))
           FROM generate_series(1, ?::int) n`,
          [count],
        ),
      /** Waits until a statement is waiting for a lock. */
      someoneWaits: () =>
        until(async () => {
          const waiting =
            "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
          return (await sql(waiting)).length > 0;
        }),
    };
  };
}
