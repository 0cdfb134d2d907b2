import type { ErasureCounts, ErasurePreview } from '../contract/erasure.js';
import type { Database } from '../database/database.js';
import { decodeData } from '../queue/large-data.js';
import { tenantNumber } from '../queue/list-jobs.js';
import { allSecrets } from '../queue/step-secrets.js';
import { unknownTenant } from '../support/checks.js';
import { NO_COUNTS, secretsForKey } from './erasures.js';
import type { UnsureKey } from './joined-keys.js';
import { Marks } from './marks.js';
import { Owned } from './owned.js';
import { type Effects, Pass, type Request } from './pass.js';
import { MOST_VALUES } from './values.js';

/** A store that keeps getting new jobs of the customer's must not keep a preview going. */
const MOST_PASSES = 5;

const isCount = (kind: string): kind is keyof ErasureCounts => kind in NO_COUNTS;

/** A key as the page of its job or event shows it. */
async function masked(database: Database, tenant: number, { key, jobs, event }: UnsureKey): Promise<string> {
  const secrets = await database.call(secretsForKey, { tenant, job: jobs[0], event: event ?? undefined });
  if (secrets === null) return key;
  return allSecrets(decodeData(secrets.data ?? '{}'), secrets.secretFields, secrets.stepSecrets ?? []).mask(
    key,
  );
}

/** Makes passes that change nothing, and counts what they find. A merchant's counts leave out hidden types. */
export async function previewErasure(
  database: Database,
  asked: Omit<Request, 'tenant' | 'owned'>,
): Promise<ErasurePreview> {
  const tenant = await tenantNumber(database, asked.tenantId);
  if (tenant === null) throw unknownTenant(asked.tenantId);

  const found = new Map<keyof ErasureCounts, Map<number, number>>();
  const isShown = ({ hidden }: { hidden: boolean }) => !(hidden && asked.byMerchant);
  const add = (kind: keyof ErasureCounts, ref: number, amount = 1) =>
    found.set(kind, (found.get(kind) ?? new Map<number, number>()).set(ref, amount));
  const effects: Effects = {
    async note(findings, toCancel) {
      for (const { kind, ref, amount } of findings.filter(isShown)) if (isCount(kind)) add(kind, ref, amount);
      for (const { id } of toCancel.filter(isShown)) add('cancelled', id);
      return [];
    },
    write: async () => true,
    giveOwnData: async () => true,
  };
  const request = { ...asked, tenant, owned: new Owned() };
  const marks = new Marks();
  let pass: Pass;
  let passes = 0;
  do {
    pass = await Pass.begin(database, request, effects);
    await pass.run(marks);
  } while (pass.mayKnowMore && (passes += 1) < MOST_PASSES);

  const unsure = pass.unsure.filter(isShown);
  const counts = { ...NO_COUNTS, left: pass.left.filter(isShown).length, unsure: unsure.length };
  for (const [kind, amounts] of found) for (const amount of amounts.values()) counts[kind] += amount;
  const listed = unsure.slice(0, MOST_VALUES).map((key) => masked(database, tenant, key));
  return { ...counts, unsureKeys: await Promise.all(listed) };
}
