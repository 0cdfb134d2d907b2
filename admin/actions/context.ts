import { StoreJobsError } from '../../platform/contract/errors.js';
import type { MerchantRight } from '../../platform/contract/merchant-rights.js';
import type { Queryable, Session } from '../../platform/database/session.js';
import type { Core } from '../../platform/host/core.js';
import { listTypeRights } from '../../platform/plugins/merchant-rights.js';
import type { Transactional } from '../../platform/queue/bulk-changes.js';
import { unknownTenant } from '../../platform/support/checks.js';
import { hasRole } from '../access/access.js';
import { type AuditChange, AuditTrail } from '../access/audit-trail.js';
import { type Actor, dependsOnType, Rights } from '../access/rights.js';
import type { Role } from '../access/user-queries.js';

/** Writes an action's audit entry. Pass the transaction that makes the change. */
export type Recorder = (transaction: Queryable, change: AuditChange) => Promise<void>;

type Work<Result> = (transaction: Session & Queryable, record: Recorder) => Promise<Result>;

/** Who acts in which store. Every action checks its right and writes its audit entry through this. */
export class ActionContext {
  private ownRights: Promise<Rights> | undefined;

  constructor(
    readonly core: Core,
    readonly actor: Actor,
    readonly tenantId: string,
    readonly database: Transactional = core.database,
    private readonly readTypes = () => database.call(listTypeRights, {}),
  ) {
    if (actor.role !== 'operator' && actor.tenantId !== tenantId) throw unknownTenant(tenantId);
  }

  /** Throws `forbidden` unless the actor has this role or a higher one. */
  require(role: Role): void {
    if (hasRole(this.actor, role)) return;
    throw new StoreJobsError(
      'forbidden',
      `Only an ${role} may do that, and "${this.actor.name}" is not one.`,
    );
  }

  /** For what reaches all of a store's jobs: it needs an admin, or a token that is not kept to some work. */
  requireWholeStore(what: string): void {
    this.require('admin');
    const { jobTypeIds, routingKeys } = this.actor.tokenScopes ?? {};
    if (!jobTypeIds && !routingKeys) return;
    throw new StoreJobsError(
      'forbidden',
      `A token that is kept to some job types or routing keys cannot ${what}.`,
    );
  }

  /**
   * What the actor may do with each job type. It is read once for each request, and from the database, so every node
   * goes by the same rights whichever plugins it has loaded.
   */
  rights(): Promise<Rights> {
    const read = async () => new Rights(this.actor, dependsOnType(this.actor) ? await this.readTypes() : []);
    return (this.ownRights ??= read());
  }

  /** Throws `forbidden` unless the actor has this right over a type, or `unknown_job_type` if they may not see it. */
  async requireRight(right: MerchantRight, jobTypeId: string): Promise<void> {
    if (right !== 'see') this.require('admin');
    (await this.rights()).require(right, jobTypeId);
  }

  /** The numbers of the types that the actor may not see. Whatever is read for them must leave these out. */
  async hiddenTypes(): Promise<readonly number[]> {
    return (await this.rights()).hidden;
  }

  /**
   * Checks the right to an action that takes several short transactions. Each of them rewrites the action's one
   * audit entry, which therefore says what has been committed, wherever the action stops.
   */
  beginSteps(role: Role): Recorder {
    this.require(role);
    let entryId: string | undefined;
    return async (transaction, change) => {
      entryId = await new AuditTrail(transaction, this.tenantId).record(this.actor.name, change, entryId);
    };
  }

  /**
   * Checks the right to an action, and runs it in one transaction. A store's actions take turns, so that none
   * mistakes another's change for its own when it compares before and after.
   */
  async change<Result>(role: Role, work: Work<Result>): Promise<Result> {
    const record = this.beginSteps(role);
    // Inside the transaction, reading them would need a second connection.
    await this.rights();
    return this.database.atomically(async (transaction) => {
      const lock = `storejobs.actions ${this.tenantId}`;
      await transaction.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [lock]);
      return work(transaction, record);
    });
  }
}
