import type { Readable } from 'node:stream';
import type { JobFile } from '../../contract/files.js';
import type { InTransaction } from '../../contract/job-options.js';
import { sessionFor } from '../../database/caller-transaction.js';
import type { Database } from '../../database/database.js';
import { defineRoutine } from '../../database/define-routine.js';
import { isFileName } from '../../support/file-names.js';
import { parseId } from '../../support/text.js';
import { byteStream } from './byte-stream.js';
import { readChunk, RENEW_EVERY_MS, renewContent } from './contents.js';
import { fileGone, unknownFile } from './file-errors.js';
import { FileLimits, type FileSettings } from './file-limits.js';
import { fileFrom, type FileRow } from './job-files.js';
import { type NewFile, StoredFile } from './sources.js';
import { Upload } from './upload.js';

/** What `open_file` gives. The first chunk is in hexadecimal. */
interface Opened {
  tenant: number;
  file: FileRow;
  first: string;
}

const openFile = defineRoutine('open_file', {
  tenantId: 'tenant',
  id: 'bigint',
  name: 'text',
}).returning<Opened | null>();

/** One version of a file, ready to be read. It holds nothing, and so need not be read or closed. */
export interface OpenFile {
  readonly file: JobFile;
  readonly chunks: AsyncIterable<Buffer>;
}

/** Moves files into and out of the database, on connections of their own, so that no other call queues behind a chunk. */
export class FileStore {
  private readonly limits: FileLimits;

  constructor(
    private readonly database: Database,
    settings: FileSettings,
  ) {
    this.limits = new FileLimits(settings);
  }

  /** The caller must close it. */
  beginUpload(tenantId: string, { transaction }: InTransaction = {}): Upload {
    return new Upload(
      sessionFor(this.database, transaction),
      tenantId,
      this.limits,
      transaction !== undefined,
    );
  }

  /** Stores the contents of a new job's files for as long as `store` takes. They stay only if it gives them to a job. */
  async whileStored<Result>(
    tenantId: string,
    files: ReadonlyMap<string, NewFile | StoredFile>,
    options: InTransaction,
    store: (stored: ReadonlyMap<string, StoredFile>) => Promise<Result>,
  ): Promise<Result> {
    const upload = this.beginUpload(tenantId, options);
    try {
      const stored = new Map<string, StoredFile>();
      for (const [name, file] of files)
        stored.set(name, file instanceof StoredFile ? file : await upload.add(file));
      const result = await store(stored);
      // If this fails it has failed the caller's transaction, and the job with it, so the caller must hear.
      if (options.transaction) await upload.discardSpare();
      return result;
    } finally {
      await upload.close();
    }
  }

  /** `undefined` if the store has no such job, or the job no such file. */
  async open(tenantId: string, jobId: unknown, name: unknown): Promise<OpenFile | undefined> {
    const id = parseId(jobId);
    if (id === undefined || !isFileName(name)) return undefined;
    const found = await this.database.call(openFile, { tenantId, id, name });
    if (found === null) return undefined;
    return { file: fileFrom(found.file), chunks: this.chunksOf(tenantId, found) };
  }

  /** The stream fails with `unknown_file` if there is no such file, or if it is deleted on the way. */
  read(tenantId: string, jobId: unknown, name: unknown): Readable {
    return byteStream(this.openAndRead(tenantId, jobId, name));
  }

  private async *openAndRead(tenantId: string, jobId: unknown, name: unknown): AsyncGenerator<Buffer> {
    const opened = await this.open(tenantId, jobId, name);
    if (opened === undefined) throw unknownFile(jobId, name);
    yield* opened.chunks;
  }

  private async *chunksOf(tenantId: string, { tenant, file, first }: Opened): AsyncGenerator<Buffer> {
    const { content } = file;
    let renewedAt = performance.now();
    for (let no = 0, left = file.size; left > 0; no += 1) {
      if (!file.isGiven && performance.now() - renewedAt > RENEW_EVERY_MS) {
        await this.database.call(renewContent, { tenantId, content });
        renewedAt = performance.now();
      }
      const chunk =
        no === 0 ? Buffer.from(first, 'hex') : await readChunk(this.database, tenant, content, no);
      if (chunk === null) throw fileGone(file.name);
      left -= chunk.length;
      yield chunk;
    }
  }
}
