// What the rest of the platform knows about stores that move away. platform/transfer does the moving.
import { StoreJobsError } from '../contract/errors.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { unknownTenant } from '../support/checks.js';

/** A store that is leaving this database, or has left it. */
export interface Departure {
  tenantId: string;
  /** The store's number here. */
  tenant: number;
  /** The id of this try at moving it. */
  move: string;
  state: 'copying' | 'paused' | 'moved';
  /** When it got that state, in milliseconds since the epoch. */
  since: number;
  /** The other database, as `host:port/name`. */
  destination: string;
  destinationId: string;
}

type Refusal = { code: 'tenant_moving' | 'tenant_moved'; message: string } | null;

const moveRefusal = defineRoutine('move_refusal', { id: 'text' }).returning<Refusal>();
const absenceRefusal = defineRoutine('absence_refusal', { id: 'text' }).returning<Refusal>();
const tokenRefusal = defineRoutine('token_refusal', { hash: 'text' }).returning<Refusal>();

export const findDeparture = defineRoutine('find_departure', { id: 'text' }).returning<Departure | null>();

/** The moves that are under way, and then those that have ended in the last week. */
export const listDepartures = defineRoutine('list_departures', { limit: 'int' }).returning<Departure[]>();

function throwIfAny(refusal: Refusal): void {
  if (refusal !== null) throw new StoreJobsError(refusal.code, refusal.message);
}

/** For a call that has found nothing: throws `tenant_moving` or `tenant_moved` if that is why. */
export async function refuseIfMoved(session: Session, id: string): Promise<void> {
  throwIfAny(await session.call(moveRefusal, { id }));
}

/** The same for a call that has not found the API token with this hash. */
export async function refuseIfTokenMoved(session: Session, hash: string): Promise<void> {
  throwIfAny(await session.call(tokenRefusal, { hash }));
}

/** Rejects with the reason why a call has not found a store. */
export async function refuseAbsent(session: Session, id: string): Promise<never> {
  throwIfAny(await session.call(absenceRefusal, { id }));
  throw unknownTenant(id);
}
