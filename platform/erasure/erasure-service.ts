import type { EraseOptions, Erasure, ErasureService } from '../contract/erasure.js';
import type { Database } from '../database/database.js';
import type { Session } from '../database/session.js';
import { checkOptionNames, unknownTenant } from '../support/checks.js';
import { isUuid, storableText } from '../support/text.js';
import { refuseAbsent } from '../tenants/departures.js';
import type { Eraser } from './eraser.js';
import { type LeasedErasure, readErasures, startErasure } from './erasures.js';
import { previewErasure } from './preview.js';
import { InvalidValues, Values } from './values.js';

const LONGEST_ACTOR = 300;

interface Parts {
  readonly database: Database;
  readonly eraser: Eraser;
}

/** Who asks. `name` is for the audit trail. */
export interface Requester {
  readonly name: string;
  readonly isMerchant: boolean;
}

const THE_HOST: Requester = { name: 'application', isMerchant: false };

function valuesOf(options: EraseOptions): Values {
  // The usual message would repeat what was given.
  if (typeof options !== 'object' || Array.isArray(options)) throw new InvalidValues('none');
  checkOptionNames(options, ['values']);
  return new Values(options.values);
}

/** Stores an erasure with its audit entry. Give it to the eraser once that is committed. */
export async function storeErasure(
  session: Session,
  { leaseMs }: Eraser,
  tenantId: string,
  options: EraseOptions,
  { name, isMerchant }: Requester,
): Promise<LeasedErasure> {
  const wanted = valuesOf(options).typed;
  const actor = storableText(name, LONGEST_ACTOR);
  const erasure = await session.call(startErasure, {
    tenantId,
    wanted,
    byMerchant: isMerchant,
    actor,
    leaseMs,
  });
  return erasure ?? refuseAbsent(session, tenantId);
}

/** An erasure that has been stored. It is gone only if its store is. */
export async function readStored(
  session: Session,
  { tenantId, id, byMerchant }: LeasedErasure,
): Promise<Erasure> {
  const [erasure] = await readErasures(session, tenantId, { id, forMerchant: byMerchant });
  if (erasure === undefined) throw unknownTenant(tenantId);
  return erasure;
}

/** A store's `erase`. */
export async function erase(
  { database, eraser }: Parts,
  tenantId: string,
  options: EraseOptions,
): Promise<Erasure> {
  const erasure = await storeErasure(database, eraser, tenantId, options, THE_HOST);
  await eraser.carryOut(erasure).settled();
  return readStored(database, erasure);
}

/** A store's `erasures`, as someone may see and use them. */
export function createErasureService(
  { database, eraser }: Parts,
  tenantId: string,
  requester = THE_HOST,
): ErasureService {
  const forMerchant = requester.isMerchant;
  return {
    preview: async (options) =>
      previewErasure(eraser.reader, { tenantId, values: valuesOf(options), byMerchant: forMerchant }),
    async start(options) {
      const erasure = await storeErasure(database, eraser, tenantId, options, requester);
      eraser.carryOut(erasure);
      return readStored(database, erasure);
    },
    get: async (id) =>
      isUuid(id) ? (await readErasures(database, tenantId, { id, forMerchant }))[0] : undefined,
    list: () => readErasures(database, tenantId, { forMerchant }),
  };
}
