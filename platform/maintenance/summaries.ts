import type { Database } from '../database/database.js';
import type { Session } from '../database/session.js';
import { surveyLoads } from '../monitoring/store-loads.js';

/** A chore that any node has done this recently is not done again. */
const FRESH_MS = 50_000;

/** Brings the summaries that the admin reads up to date. True if there is more to do at once. */
export async function keepUpSummaries(database: Database): Promise<boolean> {
  if (await rollUpRuns(database, FRESH_MS)) return true;
  await surveyLoads(database, FRESH_MS);
  await database.query('DELETE FROM storejobs.login_attempts WHERE expires_at < now()');
  return false;
}

/** Rolls up new runs, unless a node has done so within `everyMs`. True if there is more to do. */
export function rollUpRuns(session: Session, everyMs: number): Promise<boolean> {
  return session.call('roll_up_runs', `${everyMs} ms`);
}
