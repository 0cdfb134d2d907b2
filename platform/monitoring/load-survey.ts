import type { Logger } from '../contract/logger.js';
import type { Database } from '../database/database.js';
import { readSurvey, type Survey, surveyLoads } from './store-loads.js';

/** A survey of the stores' loads that takes no longer than this is taken again for each page that shows it. */
const QUICK_MS = 40;
/** A slow survey is repeated in the background, after a rest this many times as long as it took. */
const REST_FACTOR = 20;
/** A survey older than this means that no job server is taking them, so the page waits for a new one. */
const TOO_OLD_MS = 5 * 60_000;

/** Every store's load, as fresh as the size of the queue allows without slowing the page or the database. */
export async function freshSurvey(database: Database, logger: Logger): Promise<Survey> {
  const survey = await readSurvey(database);
  if (survey.tookMs <= QUICK_MS || survey.ageMs > TOO_OLD_MS) {
    await surveyLoads(database, 0);
    return readSurvey(database);
  }
  const restMs = survey.tookMs * REST_FACTOR;
  if (survey.ageMs > restMs) {
    surveyLoads(database, restMs).catch((err: unknown) =>
      logger.warn({ err }, 'The survey of stores failed'),
    );
  }
  return survey;
}
