import type { ErasureCounts } from '../../platform/contract/erasure.js';
import type { JobSchedule } from '../../platform/contract/job-schedule.js';
import type { JobState } from '../../platform/contract/job.js';
import { routine } from '../../platform/database/routines.js';
import type { Queryable } from '../../platform/database/session.js';
import { storableText } from '../../platform/support/text.js';
import type { Reach } from './token-scopes.js';
import type { Role } from './user-queries.js';

const LONGEST_NAME = 300;

/** Everything that the trail records. */
export const AUDIT_ACTIONS = [
  'schedule.add',
  'schedule.remove',
  'schedule.set',
  'schedule.reset',
  'schedule.pause',
  'schedule.resume',
  'schedule.trigger',
  'job.retry',
  'job.run',
  'job.cancel',
  'job.delete',
  'job.skip',
  'approval.approve',
  'approval.reject',
  'batch.cancel',
  'batch.retry',
  'plugin.enable',
  'plugin.disable',
  'integration.install',
  'integration.set',
  'integration.uninstall',
  'store.add',
  'store.set',
  'store.limits',
  'store.suspend',
  'store.resume',
  'store.erase',
  'store.export',
  'store.import',
  'store.move',
  'store.stay',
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
export const ACTIONS_ON_WORK = AUDIT_ACTIONS.filter((action) => !/^(user|token)\./.test(action));

/** What something was or became, as data, so that each reader sees it in their own language. */
export interface AuditValue {
  schedule?: JobSchedule;
  status?: 'active' | 'paused' | 'enabled' | 'disabled' | 'suspended';
  /** The end of a pause, in ISO 8601. */
  until?: string | undefined;
  state?: JobState;
  jobs?: number;
  /** How many of the jobs were cancelled, and had steps to undo first. */
  undoing?: number;
  /** The step from which a job was retried. */
  fromStep?: string;
  /** Set if only a job's failed undos were retried. */
  onlyUndos?: true;
  /** Of an approval. */
  question?: string;
  comment?: string | undefined;
  /** How many held jobs were discarded as a plugin was enabled. */
  discarded?: number;
  /** A plugin was enabled with held jobs, which were left to run. */
  heldJobsKept?: true;
  schedules?: number;
  /** The names of the integration's settings that changed. Their values are never recorded. */
  settings?: readonly string[];
  /** The names of the fields of a schedule's data that changed. */
  fields?: readonly string[];
  /** How many jobs were cancelled as an integration was uninstalled. */
  cancelled?: number;
  /** What an erasure changed, as far as merchants may know. Its values are never recorded. */
  erased?: Partial<ErasureCounts>;
  role?: Role | undefined;
  /** Of a token. */
  reach?: Reach;
  /** Null for no cap. */
  maxConcurrency?: number | null;
  weight?: number;
  name?: string;
  timeZone?: string;
  /** Where a store was moved to, as `host:port/name`. Only the platform's own trail has it. */
  database?: string;
}

/** One change that someone made. */
export interface AuditChange {
  action: AuditAction;
  /** The name of what was changed. */
  subject: string;
  before?: AuditValue | undefined;
  after?: AuditValue | undefined;
  /** The job types that it is about. Only someone who may see them all sees the entry. */
  jobTypeIds?: readonly string[];
}

/** A change, with who made it and when. */
export interface AuditEntry extends Omit<AuditChange, 'jobTypeIds'> {
  id: string;
  at: Date;
  actor: string;
}

/** Which entries to read: those with an id below `before`. */
export interface AuditRange {
  before?: number | undefined;
  limit: number;
  /** The numbers of the job types whose entries to leave out. */
  hidden?: readonly number[];
}

const TYPES = 'ARRAY(SELECT no FROM storejobs.job_types WHERE id = ANY ($7::uuid[]))';
const ADD_ENTRY = `
  INSERT INTO storejobs.audit_trail (tenant, actor, action, subject, before, after, types)
  SELECT no, $2, $3, $4, $5, $6, ${TYPES} FROM storejobs.tenants WHERE no = (SELECT ${routine('tenant_no')}($1))
  RETURNING id`;
const REWRITE_ENTRY = `
  UPDATE storejobs.audit_trail SET action = $3, subject = $4, before = $5, after = $6, types = ${TYPES}
  WHERE tenant = (SELECT ${routine('tenant_no')}($1)) AND id = $2
  RETURNING id`;

/** Who changed what in one store. Changes to the whole platform are in the trail of the tenant `*`. */
export class AuditTrail {
  constructor(
    private readonly database: Queryable,
    private readonly tenantId: string,
  ) {}

  /** Call it in the transaction of the change. It adds an entry, or rewrites the one with this id, and gives the id. */
  async record(actor: string, { action, subject, before, after, jobTypeIds = [] }: AuditChange, id?: string) {
    const [entry] = await this.database.query<{ id: string }>(id === undefined ? ADD_ENTRY : REWRITE_ENTRY, [
      this.tenantId,
      id ?? storableText(actor, LONGEST_NAME),
      action,
      storableText(subject, LONGEST_NAME),
      JSON.stringify(before),
      JSON.stringify(after),
      jobTypeIds,
    ]);
    return entry?.id;
  }

  /** Newest first. For the next page, pass the last entry's id as `before`. */
  async list(
    { before, limit, hidden = [] }: AuditRange,
    onlyActions?: readonly AuditAction[],
  ): Promise<AuditEntry[]> {
    const rows = await this.database.query<AuditEntry>(
      `SELECT id, at, actor, action, subject, before, after FROM ${routine('latest_audit_rows')}($1, $2, $3, $4, $5)`,
      [this.tenantId, before, limit, onlyActions, hidden],
    );
    return rows.map((row) => ({ ...row, before: row.before ?? undefined, after: row.after ?? undefined }));
  }

  /** `list` for someone who may not know the store's users and tokens: no actors, and no changes to either. */
  async listWithoutNames(range: AuditRange): Promise<Omit<AuditEntry, 'actor'>[]> {
    return (await this.list(range, ACTIONS_ON_WORK)).map(({ actor: _actor, ...entry }) => entry);
  }
}
