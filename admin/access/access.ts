import type { Context } from 'koa';
import { StoreJobsError } from '../../platform/contract/errors.js';
import { show } from '../../platform/support/text.js';
import { isTenantId } from '../../platform/tenants/tenant-service.js';

/** Who is asking. An operator sees and changes every store, an admin one store, and a viewer only sees it. */
export type Access = {
  /** Shown in the pages, and kept in the audit trail. */
  name: string;
  /** The language to use until they choose one, such as `zh-CN`. By default, their browser's. */
  language?: string | undefined;
} & ({ role: 'operator' } | { role: 'admin' | 'viewer'; tenantId: string });

const RANKS = ['anyone', 'viewer', 'admin', 'operator'] as const;

/** The least that someone must be. Each rank may also do what those below it may. */
export type Rank = (typeof RANKS)[number];

/** Whether someone has this rank or a higher one. */
export function hasRole(access: Access | undefined, rank: Rank): boolean {
  return RANKS.indexOf(access?.role ?? 'anyone') >= RANKS.indexOf(rank);
}

type Verdict = Access | false | null | undefined;

/** Says who is asking, or gives nothing to refuse them. It may also call `ctx.redirect` to send them to log in. */
export type Authorize = (ctx: Context) => Verdict | Promise<Verdict>;

/** Checks what `authorize` gave. An incomplete answer is the host's mistake, and lets nobody in. */
export function checkAccess(verdict: Verdict): Access | undefined {
  if (!verdict) return undefined;
  const { role, name, tenantId } = verdict as { role?: unknown; name?: unknown; tenantId?: unknown };
  // A host that gives an operator a store probably meant to limit them to it, so that is refused too.
  const hasScope =
    role === 'operator'
      ? tenantId === undefined
      : (role === 'admin' || role === 'viewer') && isTenantId(tenantId);
  if (hasScope && typeof name === 'string' && name !== '') return verdict;
  throw new StoreJobsError(
    'invalid_config',
    `"authorize" must give { role: 'operator', name }, { role: 'admin' or 'viewer', name, tenantId } or ` +
      `nothing, not ${show({ role, name, tenantId })}.`,
  );
}
