import type { ScheduleInfo } from '../contract/schedule-service.js';
import type { Tenant } from '../contract/tenant.js';
import type { Session } from '../database/session.js';
import { failingTypes, queueHeads } from './store-state.js';

/** A job or an occurrence that has been due for longer than this is late. */
export const LATE_AFTER_MS = 5 * 60_000;

/** Something about a store's jobs that needs attention. */
export type Concern =
  | { kind: 'suspended' }
  | { kind: 'failing'; name: string; since: Date; jobId: string | undefined; error: string | undefined }
  | { kind: 'broken'; name: string; scheduleId: string; error: string }
  | { kind: 'unserved' | 'late'; name: string; since: Date; jobTypeId: string }
  | { kind: 'overdue'; name: string; since: Date; scheduleId: string };

function scheduleConcerns(schedule: ScheduleInfo, lateBefore: number): Concern[] {
  const { id: scheduleId, name, error, nextRunAt, nodeRuns } = schedule;
  if (error !== undefined) return [{ kind: 'broken', name, scheduleId, error }];
  const failed = nodeRuns.find((run) => run.error !== undefined);
  if (failed && nextRunAt)
    return [{ kind: 'failing', name, since: failed.startedAt, jobId: undefined, error: failed.error }];
  if (nextRunAt && nextRunAt.getTime() < lateBefore)
    return [{ kind: 'overdue', name, since: nextRunAt, scheduleId }];
  return [];
}

/** What is wrong in a store, the gravest first. None means that all jobs are on time. */
export async function concernsOf(
  session: Session,
  tenant: Tenant,
  schedules: readonly ScheduleInfo[],
): Promise<Concern[]> {
  if (tenant.suspended) return [{ kind: 'suspended' }];
  const [failing, heads] = await Promise.all([
    session.call(failingTypes, { tenantId: tenant.id }),
    session.call(queueHeads, { tenantId: tenant.id }),
  ]);
  const lateBefore = Date.now() - LATE_AFTER_MS;
  return [
    ...failing.map(({ name, since, jobId, error }): Concern => {
      return { kind: 'failing', name, since: new Date(since), jobId, error: error ?? undefined };
    }),
    ...schedules.flatMap((schedule) => scheduleConcerns(schedule, lateBefore)),
    ...heads
      .filter(({ served, since }) => !served || since < lateBefore)
      .map(({ served, name, since, jobTypeId }): Concern => {
        return { kind: served ? 'late' : 'unserved', name, since: new Date(since), jobTypeId };
      }),
  ];
}
