import type { Logger } from '../contract/logger.js';
import type { Database } from '../database/database.js';
import { readSurvey, type Survey, surveyLoads } from './store-loads.js';

/** A survey that takes no longer than this is simply taken again for each page. */
const QUICK_MS = 40;
/** A slower one is repeated in the background, after a rest this many times as long as it took. */
const REST_FACTOR = 20;
/** Job servers keep it fresher than this, so an older one means that they are down, and is worth the wait. */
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
