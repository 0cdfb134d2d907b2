import type { Database } from '../database/database.js';
import { rollUpRuns } from '../monitoring/run-counts.js';
import { forgetOldAttempts } from '../../admin/access/session-queries.js';
import { surveyLoads } from '../monitoring/store-loads.js';

/** A chore that any node has done this recently is not done again. */
const FRESH_MS = 50_000;

/** Brings the summaries that the admin reads up to date. True if there is more to do at once. */
export async function keepUpSummaries(database: Database): Promise<boolean> {
  if (await rollUpRuns(database, FRESH_MS)) return true;
  await surveyLoads(database, FRESH_MS);
  await forgetOldAttempts(database);
  return false;
}
