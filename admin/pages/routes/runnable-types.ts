import { isSchedulable } from '../../actions/own-schedules.js';
import type { Page } from '../web/page.js';
import { found, Refusal } from '../web/refusal.js';
import type { Scope } from '../web/route.js';

/** A job type, with its standing in the store. */
export type RunnableType = Awaited<ReturnType<typeof queuedTypes>>[number];

async function queuedTypes({ plugins }: Scope) {
  return (await plugins.types()).filter(({ isQueued, installed }) => isQueued && installed);
}

/** The types of which the visitor may start jobs. */
export async function runnableTypes(scope: Scope): Promise<RunnableType[]> {
  return (await queuedTypes(scope)).filter(({ rights }) => rights.includes('run'));
}

/** The types of which the visitor may add schedules. */
export async function schedulableTypes(scope: Scope): Promise<RunnableType[]> {
  if (scope.schedules.own.most === 0) return [];
  return (await runnableTypes(scope)).filter(isSchedulable);
}

/** A type by its ID. It is refused unless the visitor may start its jobs. */
export async function runnableType(scope: Scope, jobTypeId: string): Promise<RunnableType> {
  const type = found((await queuedTypes(scope)).find(({ id }) => id === jobTypeId));
  if (!type.rights.includes('run')) throw new Refusal('forbidden');
  return type;
}

/** Says why a type's jobs would wait, if they would. */
export function holdInWords({ words, store }: Page, { enabled, served }: RunnableType): string | undefined {
  if (store!.suspended) return words.t('run.held.suspended');
  if (!enabled) return words.t('run.held.disabled');
  return served ? undefined : words.t('run.held.unserved');
}
