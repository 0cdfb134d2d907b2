import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { untilUnlocked } from '../database/until-unlocked.js';

/** A disabled plugin's held jobs are counted up to this number. */
export const MOST_HELD_COUNTED = 1000;
/** The most rows that one statement reads from a table that has no index by job type. */
const MOST_ROWS_READ = 10_000;
const JOBS_PER_STATEMENT = 500;
/** The tables in the order that jobs pass through them, so a job that moves during a discard is still found. */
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
}

interface HeldPage {
  ids: number[];
  next: Place | null;
}

const countHeld = defineRoutine('count_held_jobs', {
  tenantId: 'tenant',
  most: 'int',
  mostRead: 'int',
}).returning<{ type: number; count: number; capped: boolean }[]>();

const beginDiscard = defineRoutine('begin_discard', {
  tenantId: 'tenant',
  type: 'int',
}).returning<Beginning | null>();

const findHeld = defineRoutine('find_held_jobs', {
  tenant: 'int',
  type: 'int',
  lastId: 'bigint',
  dueBy: 'timestamptz',
  stage: 'text',
  priority: 'int',
  after: 'bigint',
  limit: 'int',
  mostRead: 'int',
}).returning<HeldPage>();

const discardJobs = defineRoutine('discard_jobs', {
  tenant: 'int',
  type: 'int',
  dueBy: 'timestamptz',
  ids: 'bigint[]',
}).returningWithHints<Discarded | null>();

/** Runs one statement of a discard on a session of its own choice, such as a transaction that also records it. */
export type DiscardStep = (
  discard: (session: Session) => Promise<Discarded | null>,
) => Promise<Discarded | null>;

/** Counts a store's held jobs, and gives a function that looks up a type's. An enabled type has none. */
export async function countHeldJobs(session: Session, tenantId: string) {
  const rows = await session.call(countHeld, { tenantId, most: MOST_HELD_COUNTED, mostRead: MOST_ROWS_READ });
  return (type: number) => {
    const row = rows.find((each) => each.type === type);
    return { heldJobs: row?.count ?? 0, heldJobsCapped: row?.capped ?? false };
  };
}

/** The ids of the jobs that were held at the beginning, a statement's worth at a time. */
async function* findHeldJobs(session: Session, type: number, beginning: Beginning) {
  const search = { ...beginning, type, limit: JOBS_PER_STATEMENT, mostRead: MOST_ROWS_READ };
  for (const stage of STAGES) {
    let place: Place | null = START;
    while (place !== null) {
      const [priority, after]: Place = place;
      const found: HeldPage = await session.call(findHeld, { ...search, stage, priority, after });
      if (found.ids.length > 0) yield found.ids;
      place = found.next;
    }
  }
}

/** The ids of the jobs that a disabled plugin holds now, a statement's worth at a time. */
export async function* heldJobIds(session: Session, tenantId: string, type: number) {
  const beginning = await session.call(beginDiscard, { tenantId, type });
  if (beginning !== null) yield* findHeldJobs(session, type, beginning);
}

/**
 * Cancels the jobs that a disabled plugin holds now, in short transactions. It leaves the plugin disabled, so none
 * of them can start meanwhile, and stops if someone else enables it.
 *
 * `goOn` is told how many jobs each transaction has cancelled. If it says no while jobs are left, the result is false.
 * `only` narrows it to what {@link heldJobIds} gave earlier.
 */
export async function discardHeldJobs(
  session: Session,
  tenantId: string,
  type: number,
  goOn: (discarded: number) => boolean,
  step: DiscardStep = (discard) => discard(session),
  only?: AsyncIterable<number[]>,
): Promise<boolean> {
  const beginning = await session.call(beginDiscard, { tenantId, type });
  if (beginning === null) return true;
  const { tenant, dueBy } = beginning;

  let mayGoOn = true;
  for await (let ids of only ?? findHeldJobs(session, type, beginning)) {
    const outcome = await untilUnlocked(async () => {
      if (!mayGoOn) return 'stopped';
      const answer = await step((chosen) => chosen.call(discardJobs, { tenant, type, dueBy, ids }));
      if (answer === null) return 'enabled';
      mayGoOn = goOn(answer.discarded);
      ids = answer.moving;
      return ids.length === 0 ? 'discarded' : undefined;
    });
    if (outcome !== 'discarded') return outcome === 'enabled';
  }
  return true;
}
