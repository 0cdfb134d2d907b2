import type { ErasureCounts } from '../contract/erasure.js';
import type { Database } from '../database/database.js';
import { tenantNumber } from '../queue/list-jobs.js';
import { unknownTenant } from '../support/checks.js';
import { NO_COUNTS } from './erasures.js';
import { type Effects, Pass, type Request } from './pass.js';

/** A store that keeps getting new keys of the customer's must not keep a preview going. */
const MOST_PASSES = 3;

/** Makes a pass that changes nothing, and counts what it finds. A merchant's counts leave out hidden types. */
export async function previewErasure(
  database: Database,
  asked: Omit<Request, 'tenant'>,
): Promise<ErasureCounts> {
  const tenant = await tenantNumber(database, asked.tenantId);
  if (tenant === null) throw unknownTenant(asked.tenantId);

  const found = new Map<keyof ErasureCounts, Map<number, number>>();
  const isShown = ({ hidden }: { hidden: boolean }) => !(hidden && asked.byMerchant);
  const add = (kind: keyof ErasureCounts, ref: number, amount = 1) =>
    found.set(kind, (found.get(kind) ?? new Map<number, number>()).set(ref, amount));
  const effects: Effects = {
    async note(findings, toCancel) {
      for (const { kind, ref, amount } of findings.filter(isShown)) add(kind, ref, amount);
      for (const { id } of toCancel.filter(isShown)) add('cancelled', id);
      return [];
    },
    keepKeys: async () => {},
    write: async () => true,
    giveOwnData: async () => true,
  };
  let pass: Pass;
  let passes = 0;
  do {
    pass = await Pass.begin(database, { ...asked, tenant }, effects);
    await pass.run();
  } while (pass.hasFoundKeys && (passes += 1) < MOST_PASSES);

  const counts = { ...NO_COUNTS, left: pass.left.filter(isShown).length };
  for (const [kind, amounts] of found) for (const amount of amounts.values()) counts[kind] += amount;
  return counts;
}
