import type { JobFile, JobFiles } from '../contract/files.js';
import type { JobType } from '../plugins/registry.js';
import { byteStream } from '../queue/files/byte-stream.js';
import { fileTooLarge, unknownFile } from '../queue/files/file-errors.js';
import { checkWritable } from '../queue/files/job-files.js';
import { checkFile, checkGivenFiles, chunksOf, type NewFile, owningSources } from '../queue/files/sources.js';

/** A file of `runJob`, which keeps files in memory. */
export interface TestFile extends JobFile {
  readonly content: Buffer;
}

async function readWhole(file: NewFile, origin: JobFile['origin'], maxBytes: number): Promise<TestFile> {
  const { name, fileName, contentType } = file;
  if ((file.size ?? 0) > maxBytes) throw fileTooLarge(name, maxBytes);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunksOf(file)) {
    size += chunk.length;
    if (size > maxBytes) throw fileTooLarge(name, maxBytes);
    chunks.push(Buffer.from(chunk));
  }
  return { name, fileName, contentType, size, origin, createdAt: new Date(), content: Buffer.concat(chunks) };
}

/** Checks the option `files` as the platform does, and reads each file. */
export async function readGivenFiles(type: JobType, given: unknown, maxBytes: number): Promise<TestFile[]> {
  const files: TestFile[] = [];
  for (const file of checkGivenFiles(type, given).values())
    files.push(await readWhole(file as NewFile, 'given', maxBytes));
  return files;
}

export function byName(files: readonly TestFile[]): Record<string, TestFile> {
  return Object.fromEntries(files.map((file) => [file.name, file]));
}

function withoutContent(file: TestFile): JobFile {
  const { content: _, ...rest } = file;
  return rest;
}

/** One job's files, with the platform's rules. */
export class MemoryFiles {
  private readonly files: Map<string, TestFile>;

  constructor(
    given: readonly TestFile[],
    private readonly maxBytes: number,
  ) {
    this.files = new Map(given.map((file) => [file.name, file]));
  }

  from(origin: JobFile['origin']): TestFile[] {
    const files = [...this.files.values()].filter((file) => file.origin === origin);
    return files.sort((one, other) => Buffer.compare(Buffer.from(one.name), Buffer.from(other.name)));
  }

  /** What the job gets. */
  forJob(jobId: string): JobFiles {
    return {
      read: (name) => byteStream(this.chunksOf(jobId, name)),
      write: (name, source, details) =>
        owningSources([source], () => this.write(checkFile(name, source, details))),
      list: async () => [...this.from('given'), ...this.from('written')].map(withoutContent),
    };
  }

  private async write(file: NewFile): Promise<JobFile> {
    checkWritable(file.name, this.files.size, this.files.get(file.name));
    const written = await readWhole(file, 'written', this.maxBytes);
    this.files.set(file.name, written);
    return withoutContent(written);
  }

  /** In the chunks that the database would give, so that a job which mishandles their ends fails here too. */
  private async *chunksOf(jobId: string, name: string): AsyncGenerator<Buffer> {
    const file = this.files.get(name);
    if (file === undefined) throw unknownFile(jobId, name);
    for await (const chunk of chunksOf({ ...file, source: file.content })) yield Buffer.from(chunk);
  }
}
