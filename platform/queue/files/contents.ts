import { defineRoutine } from '../../database/define-routine.js';

/** How often a content's lease of ten minutes is renewed while it is in use. */
export const RENEW_EVERY_MS = 60_000;

const CONTENT = { tenantId: 'text', content: 'uuid' } as const;

/** Adds a content's next chunk. False if the content has expired, and null for an unknown store. */
export const writeChunk = defineRoutine('write_chunk', { ...CONTENT, no: 'int', data: 'bytea' }).returning<
  boolean | null
>();

/** Gives one text: the chunk in hexadecimal, or null if it has been deleted. */
export const readChunk = defineRoutine('read_chunk', { ...CONTENT, no: 'int' }).returningTexts();

export const renewContent = defineRoutine('renew_content', CONTENT).returningNothing();

/** Deletes some of a content's chunks, unless a job has it. True if more may be left. */
export const discardContent = defineRoutine('discard_content', CONTENT).returning<boolean>();

/** Deletes some chunks of the contents that nobody has or uses. True if more may be left. */
export const sweepContents = defineRoutine('sweep_contents', {}).returning<boolean>();
