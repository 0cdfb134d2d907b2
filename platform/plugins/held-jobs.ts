import type { Hint } from '../database/hint.js';
import { numbers, type Session } from '../database/session.js';
import { untilUnlocked } from '../database/until-unlocked.js';

/** A count of held jobs stops here. */
export const MOST_HELD_COUNTED = 1000;
/** One statement reads no more of a table that has no index by type. */
const MOST_ROWS_READ = 10_000;
const JOBS_PER_STATEMENT = 500;
/** The order in which jobs move through the tables, so that one that moves during a discard is met further on. */
const STAGES = ['awaiting', 'scheduled', 'ready'] as const;

type Place = readonly [priority: number, id: number];
const START: Place = [-(2 ** 31), 0];

/** The moment at which a discard began. `dueBy` stays text, as a `Date` would drop its microseconds. */
interface Beginning {
  tenant: number;
  lastId: number;
  dueBy: string;
}

interface Discarded {
  discarded: number;
  moving: number[];
  hints: Hint[];
}

/** Counts a store's held jobs, and gives a function that looks up a type's. An enabled type has none. */
export async function countHeldJobs(session: Session, tenantId: string) {
  const rows = await session.call<{ type: number; count: number; capped: boolean }[]>(
    'count_held_jobs',
    tenantId,
    MOST_HELD_COUNTED,
    MOST_ROWS_READ,
  );
  return (type: number) => {
    const row = rows.find((each) => each.type === type);
    return { heldJobs: row?.count ?? 0, heldJobsCapped: row?.capped ?? false };
  };
}

/** The ids of the jobs that were held at the beginning, a statement's worth at a time. */
async function* findHeldJobs(session: Session, type: number, { tenant, lastId, dueBy }: Beginning) {
  for (const stage of STAGES) {
    let place: Place | null = START;
    while (place !== null) {
      const found: { ids: number[]; next: Place | null } = await session.call(
        'find_held_jobs',
        tenant,
        type,
        lastId,
        dueBy,
        stage,
        ...place,
        JOBS_PER_STATEMENT,
        MOST_ROWS_READ,
      );
      if (found.ids.length > 0) yield found.ids;
      place = found.next;
    }
  }
}

/**
 * Cancels the jobs that a disabled plugin holds now, in short transactions. It leaves the plugin disabled, so none
 * of them can start meanwhile, and stops if someone else enables it.
 *
 * `goOn` is told how many jobs each transaction has cancelled. If it says no while jobs are left, the result is false.
 */
export async function discardHeldJobs(
  session: Session,
  tenantId: string,
  type: number,
  goOn: (discarded: number) => boolean,
): Promise<boolean> {
  const beginning = await session.call<Beginning | null>('begin_discard', tenantId, type);
  if (beginning === null) return true;
  const { tenant, dueBy } = beginning;

  let mayGoOn = true;
  for await (let ids of findHeldJobs(session, type, beginning)) {
    const outcome = await untilUnlocked(async () => {
      if (!mayGoOn) return 'stopped';
      const answer = await session.call<Discarded | null>('discard_jobs', tenant, type, dueBy, numbers(ids));
      if (answer === null) return 'enabled';
      session.announce(answer.hints);
      mayGoOn = goOn(answer.discarded);
      ids = answer.moving;
      return ids.length === 0 ? 'discarded' : undefined;
    });
    if (outcome !== 'discarded') return outcome === 'enabled';
  }
  return true;
}
