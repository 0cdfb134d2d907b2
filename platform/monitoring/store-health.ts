import type { ScheduleInfo } from '../contract/schedule-service.js';
import type { Tenant } from '../contract/tenant.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { NOT_COUNTED } from '../execution/verdict.js';
import { type ErrorToMask, maskError } from './masked-error.js';

/** What can be wrong with a store's jobs of one type, the gravest first. `health.sql` has the rule. */
export const CONCERN_KINDS = [
  'settings',
  'encryptionKey',
  'outage',
  'failing',
  'broken',
  'overdue',
  'unserved',
  'late',
  'putOff',
  'disabled',
] as const;
export type ConcernKind = (typeof CONCERN_KINDS)[number];

/** Something about a store that needs attention, with the job or the schedule that shows it. */
export interface Concern {
  kind: ConcernKind | 'suspended';
  name?: string;
  since?: Date | undefined;
  /** Set for a hold, and `name` is then the integration's. */
  integrationId?: string | undefined;
  jobId?: string | undefined;
  scheduleId?: string | undefined;
  /** Masked. */
  error?: string | undefined;
}

/** Whether something has gone wrong, and is not only held up. */
export const isError = (kind: Concern['kind']) =>
  ['settings', 'encryptionKey', 'failing', 'broken'].includes(kind);

const listConcerns = defineRoutine('list_concerns', { tenantId: 'tenant', hidden: 'int[]' }).returning<
  {
    kind: ConcernKind;
    name: string;
    since: number | null;
    integrationId: string | null;
    jobId: string | null;
    jobError: ErrorToMask | null;
    scheduleId: string | null;
    scheduleError: string | null;
  }[]
>();

/** What is wrong in a store, the gravest first. None means that all jobs are on time. */
export async function concernsOf(
  session: Session,
  tenant: Tenant,
  schedules: readonly ScheduleInfo[],
  hidden: readonly number[] = [],
): Promise<Concern[]> {
  if (tenant.suspended) return [{ kind: 'suspended' }];
  const rows = await session.call(listConcerns, { tenantId: tenant.id, hidden });
  const stored = rows.map(
    ({ kind, name, since, integrationId, jobId, jobError, scheduleId, scheduleError }) => ({
      kind,
      name,
      since: since === null ? undefined : new Date(since),
      ...(integrationId !== null && { integrationId }),
      jobId: jobId ?? undefined,
      scheduleId: scheduleId ?? undefined,
      error: maskError(jobError)?.replace(NOT_COUNTED, '') ?? scheduleError ?? undefined,
    }),
  );
  // The database knows that a schedule cannot be read only once a job server has tried.
  const unreadable = schedules
    .filter(
      ({ id, error }) =>
        error !== undefined && !rows.some((row) => row.scheduleId === id && row.kind === 'broken'),
    )
    .map(({ id, name, error }) => ({ kind: 'broken' as const, name, scheduleId: id, error }));
  return [...stored, ...unreadable].sort(
    (a, b) => CONCERN_KINDS.indexOf(a.kind) - CONCERN_KINDS.indexOf(b.kind),
  );
}
