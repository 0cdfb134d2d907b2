import type { Database } from '../database/database.js';
import { defineRoutine } from '../database/define-routine.js';
import { surveyLoads } from '../monitoring/store-loads.js';

/** A chore that any node has done this recently is not done again. */
const FRESH_MS = 50_000;

/** Brings the summaries that the admin reads up to date. True if there is more to do at once. */
export async function keepUpSummaries(database: Database): Promise<boolean> {
  if (await database.call(rollUpRuns, { every: FRESH_MS })) return true;
  await surveyLoads(database, FRESH_MS);
  await database.query('DELETE FROM storejobs.login_attempts WHERE expires_at < now()');
  return false;
}

/** Rolls up new runs, unless a node has done so within `every`. True if there is more to do. */
export const rollUpRuns = defineRoutine('roll_up_runs', { every: 'interval' }).returning<boolean>();
