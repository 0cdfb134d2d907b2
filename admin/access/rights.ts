import { StoreJobsError } from '../../platform/contract/errors.js';
import { MERCHANT_RIGHTS, type MerchantRight } from '../../platform/contract/merchant-rights.js';
import { merchantRightsOf, type TypeRights } from '../../platform/plugins/merchant-rights.js';
import { show } from '../../platform/support/text.js';
import { type Access, hasRole } from './access.js';
import type { TokenScopes } from './token-scopes.js';

/** A person, or a token. A token has the role of an admin or a viewer, and its scopes. */
export type Actor = Access & { tokenScopes?: TokenScopes };

/** Whether `merchantsMay` binds someone. It binds everyone but operators and the tokens that have their reach. */
export function isMerchant({ role, tokenScopes }: Actor): boolean {
  return role !== 'operator' && tokenScopes?.reach !== 'operator';
}

/** Whether what someone may do differs from one job type to the next. */
export function dependsOnType(actor: Actor): boolean {
  return isMerchant(actor) || Boolean(actor.tokenScopes?.jobTypeIds);
}

/** A type that someone may not see gets the same answer as one that never was. */
export function noSuchJobType(jobTypeId: string): StoreJobsError {
  return new StoreJobsError('unknown_job_type', `A store has no job type ${jobTypeId}.`);
}

/** What one actor may do with each job type, by their role, the type's `merchantsMay` and their token's scopes. */
export class Rights {
  /** The numbers of the types that they may not see, as queries take them. */
  readonly hidden: readonly number[];
  private readonly byId: ReadonlyMap<string, TypeRights>;

  /** `types` may be empty unless {@link dependsOnType}. */
  constructor(
    private readonly actor: Actor,
    private readonly types: readonly TypeRights[],
  ) {
    this.byId = new Map(types.map((type) => [type.id, type]));
    this.hidden = this.typesWithout('see');
  }

  may(right: MerchantRight, jobTypeId: string): boolean {
    const { actor } = this;
    if (right !== 'see' && !hasRole(actor, 'admin')) return false;
    if (!dependsOnType(actor)) return true;
    const type = this.byId.get(jobTypeId.toLowerCase());
    if (type === undefined || actor.tokenScopes?.jobTypeIds?.includes(type.id) === false) return false;
    return !isMerchant(actor) || merchantRightsOf(type).includes(right);
  }

  /** Every right that they have over a type. */
  over(jobTypeId: string): MerchantRight[] {
    return MERCHANT_RIGHTS.filter((right) => this.may(right, jobTypeId));
  }

  /** Throws `forbidden` unless they have the right, or `unknown_job_type` if they may not even see the type. */
  require(right: MerchantRight, jobTypeId: string): void {
    if (this.may(right, jobTypeId)) return;
    if (!this.may('see', jobTypeId)) throw noSuchJobType(jobTypeId);
    const name = this.byId.get(jobTypeId.toLowerCase())?.name ?? jobTypeId;
    throw new StoreJobsError(
      'forbidden',
      `That needs the right "${right}" over ${show(name)}, which "${this.actor.name}" does not have. ` +
        'An operator can do it.',
    );
  }

  /** The numbers of the types over which they have none of these rights. */
  typesWithout(...rights: MerchantRight[]): number[] {
    return this.types.filter(({ id }) => !rights.some((right) => this.may(right, id))).map(({ no }) => no);
  }
}
