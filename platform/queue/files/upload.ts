import { randomUUID } from 'node:crypto';
import { ReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Session } from '../../database/session.js';
import { refuseAbsent } from '../../tenants/departures.js';
import { discardContent, RENEW_EVERY_MS, renewContent, writeChunk } from './contents.js';
import { fileGone } from './file-errors.js';
import type { FileLimits } from './file-limits.js';
import { chunksOf, type NewFile, StoredFile } from './sources.js';

/** How long a stream of a whole file on disk will be, unless the file changes. */
async function lengthOnDisk({ source }: NewFile): Promise<number> {
  if (!(source instanceof ReadStream) || !source.path || source.bytesRead > 0) return 0;
  const { start = 0, end = Infinity } = source as { start?: number; end?: number };
  const found = await stat(source.path).catch(() => undefined);
  return found?.isFile() ? Math.max(Math.min(found.size, end + 1) - start, 0) : 0;
}

/**
 * Files on their way to one job. Each chunk is a statement of its own, so a slow source holds no connection. It must be
 * closed, which deletes whatever no job has been given. If the process dies first, the leases end and a job server does that.
 */
export class Upload {
  private readonly contents = new Set<string>();
  private renewer: NodeJS.Timeout | undefined;
  private isClosed = false;

  /** What is written in a caller's transaction is seen by nobody else, and so needs no renewing. */
  constructor(
    private readonly session: Session,
    private readonly tenantId: string,
    private readonly limits: FileLimits,
    private readonly isInTransaction: boolean,
  ) {}

  /** Throws at once if a file of this size is past a limit. */
  checkRoom(name: string | undefined, bytes: number, replacedBytes = 0): Promise<void> {
    return this.limits.check(this.session, this.tenantId, { name, storedBytes: 0, replacedBytes }, bytes);
  }

  /** `beforeChunk` may throw, to stop a write that is of no more use. */
  async add(file: NewFile, { replacedBytes = 0, beforeChunk = () => {} } = {}): Promise<StoredFile> {
    const { session, tenantId, limits } = this;
    const { name } = file;
    await this.checkRoom(name, file.size ?? (await lengthOnDisk(file)), replacedBytes);

    const content = randomUUID();
    let storedBytes = 0;
    let no = 0;
    for await (const data of chunksOf(file)) {
      beforeChunk();
      await limits.check(session, tenantId, { name, storedBytes, replacedBytes }, data.length);
      limits.add(tenantId, data.length);
      this.keep(content);
      const isWritten = await session.call(writeChunk, { tenantId, content, no, data });
      if (isWritten === null) await refuseAbsent(session, tenantId);
      if (!isWritten) throw fileGone(name);
      storedBytes += data.length;
      no += 1;
    }
    return new StoredFile(content, file.fileName, file.contentType, storedBytes);
  }

  /** Says that a job is known to have this file, and that its lease has ended, which saves `close` a statement. */
  handOver(file: StoredFile): void {
    this.contents.delete(file.content);
  }

  /** Deletes the contents that no job has been given. */
  async discardSpare(): Promise<void> {
    const { session, tenantId } = this;
    for (const content of this.contents) {
      let isMoreLeft = true;
      while (isMoreLeft) isMoreLeft = await session.call(discardContent, { tenantId, content });
      this.contents.delete(content);
    }
  }

  /** Never rejects: what cannot be deleted now expires, or goes with the caller's failed transaction. */
  async close(): Promise<void> {
    this.isClosed = true;
    clearInterval(this.renewer);
    await this.discardSpare().catch(() => {});
  }

  private keep(content: string): void {
    this.contents.add(content);
    if (this.isInTransaction || this.isClosed) return;
    this.renewer ??= setInterval(() => this.renew(), RENEW_EVERY_MS).unref();
  }

  private renew(): void {
    const { session, tenantId } = this;
    for (const content of this.contents) session.call(renewContent, { tenantId, content }).catch(() => {});
  }
}
