import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { findPrograms } from '../../platform/host/private-database/programs.js';

/** Ends when the only node has beaten twice more. One beat may have been on its way already. */
const WAIT_FOR_TWO_BEATS = `
  DO $$ DECLARE seen timestamptz; BEGIN
    FOR beat IN 1..2 LOOP
      SELECT beat_at INTO STRICT seen FROM storejobs.nodes;
      WHILE (SELECT beat_at FROM storejobs.nodes) = seen LOOP PERFORM pg_sleep(0.01); END LOOP;
    END LOOP;
  END $$`;

/** Gives a function that blocks the event loop until the heartbeat thread has beaten for the node. */
export async function blockerUntilBeaten(url) {
  const psql = join(dirname((await findPrograms()).postgres), 'psql');
  return () => void execFileSync(psql, [url, '-Xc', WAIT_FOR_TWO_BEATS], { timeout: 10_000 });
}
