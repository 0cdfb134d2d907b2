import type { ErasureCounts } from '../contract/erasure.js';
import type { Database } from '../database/database.js';
import { routine } from '../database/routines.js';
import { unknownTenant } from '../support/checks.js';
import { NO_COUNTS } from './erasures.js';
import { Pass, type Request } from './pass.js';

/** Makes a pass that changes nothing, and counts what it finds. A merchant's counts leave out hidden types. */
export async function previewErasure(
  database: Database,
  asked: Omit<Request, 'tenant'>,
): Promise<ErasureCounts> {
  const [store] = await database.query<{ no: number | null }>(`SELECT ${routine('tenant_no')}($1) AS no`, [
    asked.tenantId,
  ]);
  const tenant = store!.no;
  if (tenant === null) throw unknownTenant(asked.tenantId);

  const found = new Map<keyof ErasureCounts, Map<number, number>>();
  const isShown = ({ hidden }: { hidden: boolean }) => !(hidden && asked.byMerchant);
  const add = (kind: keyof ErasureCounts, ref: number, amount = 1) =>
    found.set(kind, (found.get(kind) ?? new Map<number, number>()).set(ref, amount));
  const pass = await Pass.begin(
    database,
    { ...asked, tenant },
    {
      async note(findings, toCancel) {
        for (const { kind, ref, amount } of findings.filter(isShown)) add(kind, ref, amount);
        for (const { id } of toCancel.filter(isShown)) add('cancelled', id);
        return [];
      },
      write: async () => true,
      giveOwnData: async () => true,
    },
  );
  await pass.run();

  const counts = { ...NO_COUNTS, left: pass.left.filter(isShown).length };
  for (const [kind, amounts] of found) for (const amount of amounts.values()) counts[kind] += amount;
  return counts;
}
