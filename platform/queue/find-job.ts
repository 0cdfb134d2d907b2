import type { AttemptError, Job, JobProgress, JobState } from '../contract/job.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { fileFrom, type FileRow } from './files/job-files.js';
import type { JobMeta } from './job-meta.js';
import { optionalDate } from '../support/time.js';
import { secretFieldsOf, stepFrom, type StepRow } from './job-steps.js';
import { decodeData } from './large-data.js';
import { shownOrderKey } from './order-keys.js';
import { errorAsRead, type StoredError } from './stored-error.js';

/** What `find_job` gives. */
export interface JobRow {
  jobTypeId: string;
  name: string;
  state: JobState;
  data: string;
  meta: JobMeta | null;
  priority: number;
  attempts: number;
  /** JSON. */
  result: string | null;
  error: string | null;
  createdAt: number;
  scheduledAt: number;
  startedAt: number | null;
  finishedAt: number | null;
  stopRequested: boolean;
  errors: { attempt: number; at: number; error: StoredError }[];
  logs: { attempt: number; at: number; message: string }[];
  progress: JobProgress | null;
  childIds: string[];
  steps: StepRow[] | null;
  files: FileRow[];
}

/** The parent of a job or batch, as callers see it. */
export function parentIds(meta: JobMeta | null): Pick<Job, 'after' | 'afterBatch'> {
  const id = meta?.after?.toString();
  return meta?.afterBatch ? { after: undefined, afterBatch: id } : { after: id, afterBatch: undefined };
}

const findJobRow = defineRoutine('find_job', {
  tenantId: 'text',
  id: 'bigint',
  steps: 'boolean',
}).returning<JobRow | null>();

/** Those of some ids that are jobs of a store. */
export const existingJobs = defineRoutine('existing_jobs', { tenantId: 'tenant', ids: 'bigint[]' }).returning<
  string[]
>();

/** Reads one of a store's jobs, wherever it is. Its steps can be large, and so may be left out. */
export async function findJob(
  session: Session,
  tenantId: string,
  id: number,
  { steps = true } = {},
): Promise<Job | undefined> {
  return jobFrom(await session.call(findJobRow, { tenantId, id, steps }), tenantId, id);
}

/** Whether the job has succeeded, or has got past its errors to a step that waits. */
function isUntroubled({ state, meta }: JobRow): boolean {
  return state === 'succeeded' || (meta?.parked !== undefined && meta.parked !== 'retry');
}

/** A stored job as callers see it. */
export function jobFrom(row: JobRow | null, tenantId: string, id: number): Job | undefined {
  if (row === null) return undefined;
  const errors = row.errors
    .toReversed()
    .map(({ attempt, at, error }): AttemptError => ({ attempt, at: new Date(at), ...errorAsRead(error) }));
  return {
    id: String(id),
    tenantId,
    jobTypeId: row.jobTypeId,
    name: row.name,
    state: row.state,
    data: decodeData(row.data),
    dataVersion: row.meta?.dataVersion ?? 1,
    priority: row.priority,
    attempts: row.attempts,
    createdAt: new Date(row.createdAt),
    scheduledAt: new Date(row.scheduledAt),
    startedAt: optionalDate(row.startedAt),
    finishedAt: optionalDate(row.finishedAt),
    stopRequested: row.stopRequested,
    workDone: row.state === 'cancelled' ? row.meta?.workDone : undefined,
    ...(row.meta?.erased && { erased: true }),
    result: row.result === null ? undefined : JSON.parse(row.result),
    error: row.error ?? row.meta?.undoing?.error ?? (isUntroubled(row) ? undefined : errors.at(-1)?.message),
    errors,
    scheduleId: row.meta?.schedule,
    eventId: row.meta?.event?.toString(),
    eventSecretFields: [...new Set([...(row.meta?.secretFields ?? []), ...secretFieldsOf(row.steps ?? [])])],
    ...parentIds(row.meta),
    childIds: row.childIds,
    batchId: row.meta?.batch?.toString(),
    key: row.meta?.key,
    orderKey: row.meta?.order && shownOrderKey(row.meta.order),
    holdsLine: row.state === 'failed' && row.meta?.hold === true && !row.meta.skipped,
    progress: row.progress ?? undefined,
    logs: row.logs.toReversed().map((line) => ({ ...line, at: new Date(line.at) })),
    steps: (row.steps ?? []).map((step) => stepFrom(step, row.state === 'processing')),
    files: row.files.map(fileFrom),
    undoing: row.meta?.undoing?.state,
  };
}
