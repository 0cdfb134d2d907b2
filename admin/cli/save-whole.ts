import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';

/** Writes a file that gets its name only once it is whole. */
export async function saveWhole(bytes: AsyncIterable<Uint8Array>, path: string, streamOptions = {}) {
  const partial = join(dirname(path), `${randomUUID()}.part`);
  try {
    await pipeline(bytes, createWriteStream(partial, streamOptions));
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}
