import type { Logger } from '../contract/logger.js';
import type { Session } from '../database/session.js';
import { sweepContents } from '../queue/files/contents.js';
import { Loop } from '../support/loop.js';

const EVERY_MS = 60_000;

/** Deletes the bytes of files that no job has: abandoned uploads, and deleted, replaced or expired files. It rests as long as it works. */
export function createFileSweeper(database: Session, logger: Logger): Loop {
  return new Loop('Removing old files', logger, async () => {
    const began = performance.now();
    return (await database.call(sweepContents, {})) ? performance.now() - began : EVERY_MS;
  });
}
