import type { ScheduleInfo } from '../../platform/contract/schedule-service.js';
import type { AuditChange, AuditValue } from '../access/audit-trail.js';

/** The ways in which a store can edit a schedule. */
export type ScheduleEdit = 'set' | 'reset' | 'pause' | 'resume';

function valueOf(edit: ScheduleEdit, { schedule, paused, pausedUntil }: ScheduleInfo): AuditValue {
  if (edit === 'set' || edit === 'reset') return { schedule };
  return { status: paused ? 'paused' : 'active', until: pausedUntil?.toISOString() };
}

/** An edit of a schedule, as the audit trail keeps it. */
export function scheduleChange(edit: ScheduleEdit, before: ScheduleInfo, after: ScheduleInfo): AuditChange {
  return {
    action: `schedule.${edit}`,
    subject: before.name,
    before: valueOf(edit, before),
    after: valueOf(edit, after),
  };
}
