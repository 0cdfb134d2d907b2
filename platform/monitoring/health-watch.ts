import type { Logger } from '../contract/logger.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Queryable, Session } from '../database/session.js';
import { Loop } from '../support/loop.js';
import type { ConcernKind } from './store-health.js';

/** Each statement is kept short, because its snapshot keeps the queue's dead rows from being cleared. */
const STORES_PER_STATEMENT = 50;
const EVERY_MS = 60_000;
/** A node does not check the stores again if another has just done so. */
const FRESH_MS = 50_000;
/** After each statement, a node rests this many times as long as it took. */
const REST_FACTOR = 4;
/** Concerns older than this mean that no node is up to check them. */
const TOO_OLD_MS = 3 * 60_000;

const beginCheck = defineRoutine('begin_health_check', { few: 'int', rest: 'interval' }).returning<
  'few' | 'many' | null
>();

const checkStores = defineRoutine('check_stores', { first: 'int', limit: 'int' }).returningWithHints<{
  next: number | null;
}>();

async function checkFrom(session: Session, first: number): Promise<number | null> {
  return (await session.call(checkStores, { first, limit: STORES_PER_STATEMENT })).next;
}

/** Checks the health of every store now, and raises the alerts that are due. */
export async function checkEveryStore(session: Session): Promise<void> {
  let next: number | null = 0;
  while (next !== null) next = await checkFrom(session, next);
}

/** Checks every store about once a minute. Web nodes do so too, since no job server may be up. */
export function createHealthWatch(session: Session, logger: Logger): Loop {
  let next: number | null = null;
  return new Loop('Checking health', logger, async () => {
    if (next === null && !(await session.call(beginCheck, { few: STORES_PER_STATEMENT, rest: FRESH_MS })))
      return EVERY_MS;
    const began = performance.now();
    next = await checkFrom(session, next ?? 0);
    return next === null ? EVERY_MS : (performance.now() - began) * REST_FACTOR;
  });
}

/** For a reader of the stored concerns. A few stores are checked at once, and many in the background if no node does. */
export async function refreshConcerns(session: Session, logger: Logger): Promise<void> {
  const stores = await session.call(beginCheck, { few: STORES_PER_STATEMENT, rest: TOO_OLD_MS });
  if (stores === 'few') await checkEveryStore(session);
  if (stores === 'many')
    checkEveryStore(session).catch((err: unknown) => logger.warn({ err }, 'Checking health failed'));
}

/** One concern about one job type, over all stores. */
export interface ConcernCount {
  kind: ConcernKind;
  name: string;
  stores: number;
  /** The store that has had it longest, and for how long. */
  tenantId: string;
  forMs: number;
}

/** Sums up the latest check. Types that share a name are taken together. */
export function countConcerns(database: Queryable): Promise<ConcernCount[]> {
  return database.query<ConcernCount>(`
    SELECT kind, t.name, count(DISTINCT tenant)::int AS stores,
           (array_agg(store.id ORDER BY since, tenant))[1] AS "tenantId",
           coalesce(date_part('epoch', now() - min(since)) * 1000, 0) AS "forMs"
    FROM storejobs.concerns
    JOIN storejobs.job_types t ON t.no = type
    JOIN storejobs.tenants store ON store.no = tenant AND NOT store.suspended
    GROUP BY kind, t.name
    ORDER BY "forMs" DESC, t.name`);
}
