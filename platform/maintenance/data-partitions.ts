import { defineRoutine } from '../database/define-routine.js';
import { routine } from '../database/routines.js';
import type { Queryable, Session } from '../database/session.js';

const IDS_PER_READ = 100_000;
/** A row may have a megabyte. */
const ROWS_PER_COPY = 100;

const expiredDay = defineRoutine('expired_data_day', { days: 'float8' }).returning<
  [day: number, lastJob: number] | null
>();
const keepData = defineRoutine('keep_data', {
  day: 'int',
  tenants: 'int[]',
  ids: 'bigint[]',
}).returningNothing();
const dropDay = defineRoutine('drop_data_partition', { day: 'int' }).returningNothing();

const OWNER = 'tenant, id, created_at, data, meta';

/** The data of day $1 that a job or an event still has. Jobs move between tables, so all are read in one statement. */
const DATA_IN_USE = `
  SELECT DISTINCT tenant, ${routine('data_id')}(id, meta) AS id
  FROM (
    SELECT ${OWNER} FROM storejobs.history WHERE id <= $2
    ${['ready', 'scheduled', 'awaiting', 'running', 'events'].map((table) => `UNION ALL SELECT ${OWNER} FROM storejobs.${table}`).join('\n')}
  ) owner
  WHERE ${routine('day_of')}(created_at) = $1 AND ${routine('is_stored_apart')}(data)
    AND ${routine('data_id')}(id, meta) > $3
  ORDER BY 2 FETCH FIRST ${IDS_PER_READ} ROWS WITH TIES`;

/**
 * Drops the oldest expired day of large data, in short steps, after copying out what waiting jobs, failed jobs and
 * events still have. False if there is none. Fails with a lock timeout if the data is in use.
 */
export async function* dropDataPartition(
  database: Session & Queryable,
  days: number,
): AsyncGenerator<void, boolean> {
  const expired = await database.call(expiredDay, { days });
  if (expired === null) return false;
  const [day, lastJob] = expired;

  for (let after: string | undefined = `${Number.MIN_SAFE_INTEGER}`; after !== undefined;) {
    const inUse: { tenant: number; id: string }[] = await database.query(DATA_IN_USE, [day, lastJob, after]);
    for (let from = 0; from < inUse.length; from += ROWS_PER_COPY) {
      const rows = inUse.slice(from, from + ROWS_PER_COPY);
      await database.call(keepData, {
        day,
        tenants: rows.map(({ tenant }) => tenant),
        ids: rows.map(({ id }) => Number(id)),
      });
      yield;
    }
    after = inUse[IDS_PER_READ - 1]?.id;
  }
  await database.call(dropDay, { day });
  return true;
}
