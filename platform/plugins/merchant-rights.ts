import { MERCHANT_RIGHTS, type MerchantRight } from '../contract/merchant-rights.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Recurrence } from './job-types.js';
import { expect } from './member-checks.js';

/** What decides the rights that merchants have over a type. */
interface DeclaredRights {
  /** Null if the plugin does not say. */
  merchantsMay: readonly MerchantRight[] | null;
  recurring: Pick<Recurrence, 'editable'> | null;
}

/** What merchants may do with a type. */
export function merchantRightsOf({ merchantsMay, recurring }: DeclaredRights): readonly MerchantRight[] {
  if (merchantsMay === null) return recurring?.editable ? MERCHANT_RIGHTS : ['see', 'retry'];
  return merchantsMay.includes('see') ? merchantsMay : [];
}

/** A plugin's checked `merchantsMay` in one order and without repeats, as it is stored. */
export function storedRights(merchantsMay: readonly string[] | undefined): MerchantRight[] | null {
  return merchantsMay ? MERCHANT_RIGHTS.filter((right) => merchantsMay.includes(right)) : null;
}

/** What is wrong with a job's `merchantsMay`, if anything is. Having none is fine. */
export function merchantRightsProblem(value: unknown): string | undefined {
  if (value === undefined) return undefined;
  const isList = Array.isArray(value) && Array.from(value).every((each) => MERCHANT_RIGHTS.includes(each));
  const wanted = `a list with any of ${MERCHANT_RIGHTS.map((right) => `'${right}'`).join(', ')}`;
  return expect('merchantsMay', value, wanted, isList);
}

/** A type, with what decides the rights over it. */
export type TypeRights = DeclaredRights & { no: number; id: string; name: string };

/** Reads every type's rights as they are stored. */
export const listTypeRights = defineRoutine('list_type_rights', {}).returning<TypeRights[]>();
