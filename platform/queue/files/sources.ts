// What callers give as files: its checks, and its bytes in chunks.
import { ReadStream } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { type Readable, Stream } from 'node:stream';
import { finalError } from '../../contract/errors.js';
import type { FileDetails, FileSource, JobFile } from '../../contract/files.js';
import type { JobType } from '../../plugins/registry.js';
import { isRecord } from '../../plugins/member-checks.js';
import { badOption, checkInteger, checkOptionNames } from '../../support/checks.js';
import { FILE_NAME_RULE, isFileName, MOST_GIVEN_FILES } from '../../support/file-names.js';
import { show, storableText } from '../../support/text.js';

/** Small enough that one chunk holds up neither the event loop nor a connection. */
export const CHUNK_BYTES = 256 * 1024;
export const UNKNOWN_TYPE = 'application/octet-stream';
const DETAILS = ['fileName', 'contentType', 'size'];
const LONGEST_FILE_NAME = 255;

/** A checked file that is yet to be read. */
export interface NewFile extends Pick<JobFile, 'name' | 'fileName' | 'contentType'> {
  /** Its length, if that is known. */
  readonly size: number | undefined;
  readonly source: FileSource;
}

/** A file whose content is whole in the database. It can be given to a job of the same store, in place of a source. */
export class StoredFile {
  constructor(
    readonly content: string,
    readonly fileName: string,
    readonly contentType: string,
    readonly size: number,
  ) {}
}

/** Whether a value is a media type that can stand in a header. */
export function isContentType(value: unknown): value is string {
  return typeof value === 'string' && value.length <= 200 && /^[\w.+-]+\/[\w.+-]+( *;[ -~]*)?$/.test(value);
}

function isSource(value: unknown): value is FileSource {
  if (typeof value === 'string' || value instanceof Blob) return true;
  return (
    Object(value) === value && (Symbol.asyncIterator in Object(value) || Symbol.iterator in Object(value))
  );
}

function lengthOf(source: FileSource): number | undefined {
  if (typeof source === 'string' || ArrayBuffer.isView(source)) return Buffer.byteLength(source);
  return source instanceof Blob ? source.size : undefined;
}

function ownNameOf(source: FileSource): string | undefined {
  if (source instanceof ReadStream) return source.path?.toString();
  return source instanceof File ? source.name : undefined;
}

/** The last part of a path, on one line, without the marks that make "exe.txt" of "txt.exe". */
function plainFileName(path: string): string {
  const last = path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
  return storableText(last.replace(/[\p{Cc}\p{Bidi_Control}]/gu, '').trim(), LONGEST_FILE_NAME);
}

function checkName(name: unknown): string {
  if (isFileName(name)) return name;
  throw finalError('invalid_option', `A file's name must be ${FILE_NAME_RULE}, not ${show(name)}.`);
}

/** Throws `invalid_option` for anything that is not as documented. */
export function checkFile(givenName: unknown, source: unknown, details: FileDetails = {}): NewFile {
  const name = checkName(givenName);
  checkOptionNames(details, DETAILS);
  if (!isSource(source)) {
    const message = `The file ${show(name)} must be a Buffer, a string or a stream, not ${show(source)}.`;
    throw finalError('invalid_option', message);
  }
  const ownType = source instanceof Blob && isContentType(source.type) ? source.type : UNKNOWN_TYPE;
  const { fileName = ownNameOf(source) ?? name, contentType = ownType, size = lengthOf(source) } = details;
  if (typeof fileName !== 'string') throw badOption('fileName', 'text', fileName);
  if (!isContentType(contentType))
    throw badOption('contentType', 'a media type such as text/csv', contentType);
  if (size !== undefined) checkInteger('size', size, 0, Number.MAX_SAFE_INTEGER);
  return {
    name,
    source,
    contentType,
    size,
    fileName: plainFileName(fileName) || plainFileName(name) || 'file',
  };
}

/** Takes one value of the option `files` apart. */
export function sourceAndDetails(given: unknown): { source: unknown; details: FileDetails } {
  if (isSource(given) || !isRecord(given) || !('source' in given)) return { source: given, details: {} };
  const { source, ...details } = given;
  return { source, details };
}

/** Checks the option `files`, also against what the job's type requires. */
export function checkGivenFiles(
  type: Pick<JobType, 'name' | 'files'>,
  files: unknown = {},
): Map<string, NewFile | StoredFile> {
  if (!isRecord(files) || isSource(files) || Object.keys(files).length > MOST_GIVEN_FILES) {
    throw badOption(
      'files',
      `an object of at most ${MOST_GIVEN_FILES} files, such as { list: stream }`,
      files,
    );
  }
  const checked = new Map<string, NewFile | StoredFile>();
  for (const [name, given] of Object.entries(files)) {
    const { source, details } = sourceAndDetails(given);
    checked.set(checkName(name), given instanceof StoredFile ? given : checkFile(name, source, details));
  }
  for (const [name, { required }] of Object.entries(type.files ?? {})) {
    if (!required || checked.has(name)) continue;
    throw finalError(
      'missing_file',
      `"${type.name}" needs the file ${show(name)}. Give it when you schedule the job.`,
    );
  }
  return checked;
}

/** The sources in the option `files`, whether or not that is valid. */
export function sourcesIn(files: unknown): unknown[] {
  return isRecord(files) && !isSource(files)
    ? Object.values(files).map((given) => sourceAndDetails(given).source)
    : [files];
}

/** A request to the host's own server is drained instead of destroyed, or the host could not answer it with the refusal. */
function giveUp(stream: Stream & Partial<Pick<IncomingMessage, 'method' | 'resume' | 'destroy'>>): void {
  if (typeof stream.method === 'string') stream.resume?.();
  else stream.destroy?.();
}

/**
 * Keeps a stream's bytes until they are asked for, or until the function that it gives is called. A `data` listener, a
 * pipe, or the end of the program that prints them would set it flowing before its turn, and those bytes would be lost.
 */
function holdBack(stream: Stream & Partial<Pick<Readable, 'pause'>>): () => void {
  const pause = () => stream.pause?.();
  pause();
  stream.on('resume', pause);
  return () => stream.off('resume', pause);
}

/**
 * Runs work that is to read these sources, and closes the streams among them if it fails. A stream that fails before its
 * turn would otherwise end the process; this way its error comes when it is read.
 */
export async function owningSources<Result>(
  sources: unknown[],
  work: () => Promise<Result>,
): Promise<Result> {
  const streams = sources.filter((source) => source instanceof Stream);
  for (const stream of streams) stream.on('error', () => {});
  const releases = streams.map(holdBack);
  try {
    return await work();
  } catch (error) {
    for (const stream of streams) giveUp(stream);
    for (const source of sources) if (source instanceof ReadableStream) source.cancel().catch(() => {});
    throw error;
  } finally {
    for (const release of releases) release();
  }
}

function piecesOf(source: FileSource): AsyncIterable<unknown> | Iterable<unknown> {
  if (typeof source === 'string' || ArrayBuffer.isView(source)) return [source];
  return source instanceof Blob ? source.stream() : source;
}

/** Such a stream would pass for an empty file. */
function isUsedUp(source: FileSource): boolean {
  const { readableEnded = false, readableDidRead = false } = source as Partial<Readable>;
  return readableEnded && readableDidRead;
}

/** A file's bytes in at least one chunk. Each chunk is overwritten by the next, so that memory stays constant. */
export async function* chunksOf({ name, source, size }: NewFile): AsyncGenerator<Buffer> {
  if (isUsedUp(source)) {
    const message = `The stream of the file ${show(name)} has been read to its end already. Open a new one for each file.`;
    throw finalError('invalid_option', message);
  }
  const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, (size ?? CHUNK_BYTES) + 1));
  const wrongLength = () =>
    finalError(
      'invalid_option',
      `The file ${show(name)} does not have the ${size} bytes that its "size" says.`,
    );
  let filled = 0;
  let total = 0;
  for await (const piece of piecesOf(source)) {
    const bytes = typeof piece === 'string' ? Buffer.from(piece) : piece;
    if (!(bytes instanceof Uint8Array)) {
      throw finalError(
        'invalid_option',
        `The file ${show(name)} must give buffers or texts, not ${show(piece)}.`,
      );
    }
    total += bytes.length;
    if (size !== undefined && total > size) throw wrongLength();
    for (let from = 0; from < bytes.length;) {
      const part = bytes.subarray(from, from + chunk.length - filled);
      chunk.set(part, filled);
      from += part.length;
      filled = (filled + part.length) % chunk.length;
      if (filled === 0) yield chunk;
    }
  }
  if (size !== undefined && total < size) throw wrongLength();
  if (filled > 0 || total === 0) yield chunk.subarray(0, filled);
}
