import { createHash, randomUUID } from 'node:crypto';
import { mkdir, open, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { NonRetryableError } from 'storejobs';

/** Files that stores have uploaded. A file never changes, so a job that resumes finds what it left. */
export class Uploads {
  constructor(private readonly folder: string) {}

  /** Resolves to the file's id. */
  async save(tenantId: string, content: Parameters<typeof writeFile>[1]): Promise<string> {
    const id = randomUUID();
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeFile(this.pathOf(tenantId, id), content);
    return id;
  }

  async read(tenantId: string, id: string): Promise<Readable> {
    try {
      return (await open(this.pathOf(tenantId, id))).createReadStream();
    } catch (cause) {
      if ((cause as NodeJS.ErrnoException).code !== 'ENOENT') throw cause;
      throw new NonRetryableError('This store has no such upload. Upload the file again.', { cause });
    }
  }

  /** Whoever can schedule a job chooses the id, so no id may lead to another store's file or out of the folder. */
  private pathOf(tenantId: string, id: string): string {
    return join(
      this.folder,
      createHash('sha256')
        .update(JSON.stringify([tenantId, id]))
        .digest('hex'),
    );
  }
}
