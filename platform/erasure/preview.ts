import type { ErasureCounts } from '../contract/erasure.js';
import type { Database } from '../database/database.js';
import { routine } from '../database/routines.js';
import { unknownTenant } from '../support/checks.js';
import { NO_COUNTS } from './erasures.js';
import { Pass, type Request } from './pass.js';

/** Makes a pass that changes nothing, and counts what it finds. A merchant's counts leave out hidden types. */
export async function previewErasure(database: Database, asked: Omit<Request, 'tenant'>): Promise<ErasureCounts> {
  const [store] = await database.query<{ no: number | null }>(`SELECT ${routine('tenant_no')}($1) AS no`, [
    asked.tenantId,
  ]);
  const tenant = store!.no;
  if (tenant === null) throw unknownTenant(asked.tenantId);

  const found = new Map<keyof ErasureCounts, Set<number>>();
  const isShown = ({ hidden }: { hidden: boolean }) => !(hidden && asked.byMerchant);
  const add = (kind: keyof ErasureCounts, ref: number) => found.set(kind, (found.get(kind) ?? new Set()).add(ref));
  const pass = await Pass.begin(database, { ...asked, tenant }, {
    async note(findings, toCancel) {
      for (const { kind, ref } of findings.filter(isShown)) add(kind, ref);
      for (const { id } of toCancel.filter(isShown)) add('cancelled', id);
      return [];
    },
    write: async () => true,
    giveOwnData: async () => true,
    progress() {},
  });
  await pass.run();

  const counts = { ...NO_COUNTS, left: pass.left.filter(isShown).length };
  for (const [kind, refs] of found) counts[kind] = refs.size;
  return counts;
}
