import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { StoreJobsError } from '../../platform/contract/errors.js';
import { checkEncryptionKeys, newEncryptionKey } from '../../platform/support/key-ring.js';

const fileIn = (dataFolder: string) => join(dataFolder, 'encryption-keys');

/** The file appears whole or not at all, since another command may be reading it. */
async function writeKeys(file: string, keys: readonly string[], place: typeof link): Promise<void> {
  const draft = `${file}.${randomUUID()}`;
  await writeFile(draft, `${keys.join('\n')}\n`, { mode: 0o600, flush: true });
  try {
    await place(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

/** The private database's encryption keys, newest first. The first command to ask makes one. */
export async function privateKeys(dataFolder: string): Promise<readonly string[]> {
  const file = fileIn(dataFolder);
  if (!existsSync(file)) {
    await writeKeys(file, [newEncryptionKey()], link).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'EEXIST') throw error;
    });
  }
  const keys = (await readFile(file, 'utf8')).trim().split(/\s+/);
  try {
    return checkEncryptionKeys(keys);
  } catch {
    throw new StoreJobsError(
      'invalid_config',
      `${file} must have one key in base64 on each line. Restore it from a backup.`,
    );
  }
}

/** Puts a new key before the others, which stay for what they have encrypted. */
export async function addPrivateKey(dataFolder: string): Promise<void> {
  await writeKeys(fileIn(dataFolder), [newEncryptionKey(), ...(await privateKeys(dataFolder))], rename);
}
