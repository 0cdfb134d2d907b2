import type { Readable } from 'node:stream';

/**
 * The content of a file: a `Buffer`, text, a `Blob`, a stream, or a generator of buffers or texts. Text is stored as
 * UTF-8. A stream is read to its end, or destroyed if the call fails.
 */
export type FileSource =
  Uint8Array | string | Blob | AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>;

/** What can be said of a file beside its content. */
export interface FileDetails {
  /** The name under which it is downloaded. By default that of the file on disk, if it is one, or else its name in the job. */
  fileName?: string | undefined;
  /** Such as `text/csv`. `application/octet-stream` by default. */
  contentType?: string | undefined;
  /** The length of a stream in bytes. One that is too large is then refused at once, and one of another length at its end. */
  size?: number | undefined;
}

/** Files for a new job, by the names under which the job reads them. */
export type GivenFiles = Readonly<Record<string, FileSource | (FileDetails & { source: FileSource })>>;

/** A file that a job has. */
export interface JobFile {
  readonly name: string;
  readonly fileName: string;
  readonly contentType: string;
  /** In bytes. */
  readonly size: number;
  /** Whether it was given when the job was scheduled, or written by the job. */
  readonly origin: 'given' | 'written';
  readonly createdAt: Date;
}

/** A running job's own files. */
export interface JobFiles {
  /** A stream of the file's bytes. If the job has no such file, the stream fails with `unknown_file`. */
  read(name: string): Readable;
  /**
   * Stores a file, in place of one that the job has written under this name before. Nobody sees it until it is whole.
   * Rejects with `job_lost` if the job has been given to another worker.
   */
  write(name: string, source: FileSource, details?: FileDetails): Promise<JobFile>;
  /** The given files and then the written ones, each by name. */
  list(): Promise<JobFile[]>;
}

/** A file that a job's form asks for. */
export interface FileField {
  /** The field's label. By default, the file's name. */
  readonly title?: string;
  readonly description?: string;
  /** What the browser's file chooser offers, such as `.csv,text/csv`. It is a hint: the job must check what it gets. */
  readonly accept?: string;
  /** Whether a job that is scheduled without it is refused. */
  readonly required?: boolean;
  /** The title and description in other languages, by tags such as `zh-CN`. */
  readonly translations?: Readonly<
    Record<string, { readonly title?: string; readonly description?: string }>
  >;
}
