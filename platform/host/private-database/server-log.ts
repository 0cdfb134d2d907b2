import { readFile } from 'node:fs/promises';
import { StoreJobsError } from '../../contract/errors.js';
import type { Site } from './site.js';

/** The last lines that `initdb` or `postgres` wrote. */
export async function endOfLog({ logFile }: Site): Promise<string> {
  return (await readFile(logFile, 'utf8')).trimEnd().split('\n').slice(-5).join('\n');
}

/** An error that says what went wrong with the cluster, and gives PostgreSQL's own reason. */
export async function failure(site: Site, what: string): Promise<StoreJobsError> {
  return new StoreJobsError(
    'database_unavailable',
    `The private database in ${site.folder} ${what}. ${site.logFile} ends with:\n${await endOfLog(site)}`,
  );
}
