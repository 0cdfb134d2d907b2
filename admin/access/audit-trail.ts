import type { JobSchedule } from '../../platform/contract/job-schedule.js';
import type { JobState } from '../../platform/contract/job.js';
import type { Queryable } from '../../platform/database/session.js';
import { storableText } from '../../platform/support/text.js';
import { addAuditRow, type AuditRow, listAuditRows } from './audit-queries.js';
import type { Role } from './user-queries.js';

const LONGEST_NAME = 300;

/** Everything that the trail records. */
export const AUDIT_ACTIONS = [
  'schedule.set',
  'schedule.reset',
  'schedule.pause',
  'schedule.resume',
  'schedule.trigger',
  'job.retry',
  'job.run',
  'job.cancel',
  'job.delete',
  'batch.cancel',
  'batch.retry',
  'plugin.enable',
  'plugin.disable',
  'store.add',
  'store.set',
  'store.limits',
  'store.suspend',
  'store.resume',
  'type.purge',
  'user.add',
  'user.role',
  'user.password',
  'user.remove',
  'token.create',
  'token.revoke',
] as const;
export type AuditAction = (typeof AUDIT_ACTIONS)[number];

/** The actions whose subject is neither a user nor a token. */
const ACTIONS_ON_WORK = AUDIT_ACTIONS.filter((action) => !/^(user|token)\./.test(action));

/** What something was or became, as data, so that each reader sees it in their own language. */
export interface AuditValue {
  schedule?: JobSchedule;
  status?: 'active' | 'paused' | 'enabled' | 'disabled' | 'suspended';
  /** The end of a pause, in ISO 8601. */
  until?: string | undefined;
  state?: JobState;
  jobs?: number;
  /** How many held jobs were discarded as a plugin was enabled. */
  discarded?: number;
  /** A plugin was enabled with held jobs, which were left to run. */
  heldJobsKept?: true;
  schedules?: number;
  role?: Role;
  /** Null for no cap. */
  maxConcurrency?: number | null;
  weight?: number;
  name?: string;
  timeZone?: string;
}

/** One change that someone made. */
export interface AuditChange {
  action: AuditAction;
  /** The name of what was changed. */
  subject: string;
  before?: AuditValue | undefined;
  after?: AuditValue | undefined;
}

/** A change, with who made it and when. */
export interface AuditEntry extends AuditChange {
  id: string;
  at: Date;
  actor: string;
}

interface Range {
  before?: number | undefined;
  limit: number;
}

function toEntry(row: AuditRow): AuditEntry {
  return { ...row, before: row.before ?? undefined, after: row.after ?? undefined } as AuditEntry;
}

/** Who changed what in one store. Changes to the whole platform are in the trail of the tenant `*`. */
export class AuditTrail {
  constructor(
    private readonly database: Queryable,
    private readonly tenantId: string,
  ) {}

  /** Call it once the change has been made. */
  record(actor: string, { action, subject, before, after }: AuditChange): Promise<void> {
    return addAuditRow(this.database, this.tenantId, {
      actor: storableText(actor, LONGEST_NAME),
      action,
      subject: storableText(subject, LONGEST_NAME),
      before,
      after,
    });
  }

  /** Newest first. For the next page, pass the last entry's id as `before`. */
  async list(range: Range): Promise<AuditEntry[]> {
    return (await listAuditRows(this.database, this.tenantId, range)).map(toEntry);
  }

  /** `list` for someone who may not know the store's users and tokens: no actors, and no changes to either. */
  async listWithoutNames(range: Range): Promise<Omit<AuditEntry, 'actor'>[]> {
    const rows = await listAuditRows(this.database, this.tenantId, range, ACTIONS_ON_WORK);
    return rows.map(toEntry).map(({ actor: _actor, ...entry }) => entry);
  }
}
