import type { Database } from '../../database/database.js';
import { defineRoutine } from '../../database/define-routine.js';
import { routine } from '../../database/routines.js';

/** How often a content's lease of ten minutes is renewed while it is in use. */
export const RENEW_EVERY_MS = 60_000;

const CONTENT = { tenantId: 'text', content: 'uuid' } as const;

/** Adds a content's next chunk. False if the content has expired, and null for an unknown store. */
export const writeChunk = defineRoutine('write_chunk', { ...CONTENT, no: 'int', data: 'bytea' }).returning<
  boolean | null
>();

/** Null if the chunk has been deleted. The store's number and the content's id must come from the database. */
export function readChunk(
  database: Database,
  tenant: number,
  content: string,
  no: number,
): Promise<Buffer | null> {
  return database.queryBytes(`SELECT ${routine('read_chunk')}(${tenant}, '${content}', ${no})`);
}

export const renewContent = defineRoutine('renew_content', CONTENT).returningNothing();

/** Deletes some of a content's chunks, unless a job has it. True if more may be left. */
export const discardContent = defineRoutine('discard_content', CONTENT).returning<boolean>();

/** Deletes some chunks of the contents that nobody has or uses. True if more may be left. */
export const sweepContents = defineRoutine('sweep_contents', {}).returning<boolean>();
