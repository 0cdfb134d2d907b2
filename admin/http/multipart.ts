import { createHash, type Hash } from 'node:crypto';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { Context } from 'koa';
import { isStoreJobsError, type StoreJobsError } from '../../platform/contract/errors.js';
import { isContentType } from '../../platform/queue/files/sources.js';
import { show } from '../../platform/support/text.js';
import type { FileReceiver, StoredFile } from '../actions/files.js';
import { BadMultipart, type FilePart, type PartRules, partsOf } from './multipart-parts.js';

/** What the headers of a body's parts may add to its fields and files. */
const HEADER_BYTES = 64 * 1024;

/** A multipart body whose files have been stored. */
export interface Multipart {
  readonly fields: Record<string, string[]>;
  /** By the names of their parts. A file input that was left empty has none. */
  readonly files: Record<string, StoredFile>;
  /** By the same names, what tells each file from any other. */
  readonly digests: Record<string, string>;
  /** The first file that was past a limit. No file after it has been stored. */
  refused?: { readonly name: string; readonly error: StoreJobsError };
}

/** How to read one multipart body. */
export interface MultipartRules extends PartRules {
  /** Called at the first file, with the fields before it. It may throw, or give nothing to leave the rest unread. */
  receiverFor(fields: Multipart['fields']): Promise<FileReceiver | undefined>;
  /** Whether to read on for the fields when a file is past a limit, instead of throwing at once. */
  readonly readsOn?: boolean;
}

/** Whether a request has a multipart body. */
export function isMultipart(ctx: Context): boolean {
  return Boolean(ctx.is('multipart/form-data'));
}

/** How many bytes of files a request must have, by its length. None if it has not said. */
export function leastFileBytes(ctx: Context, maxFieldBytes: number): number {
  return Math.max((ctx.request.length ?? 0) - maxFieldBytes - HEADER_BYTES, 0);
}

async function* hashed(stream: Readable, hash: Hash): AsyncGenerator<Buffer> {
  // The parser stalls on a stream that is destroyed, so one that is given up is left to be drained.
  for await (const piece of stream.iterator({ destroyOnReturn: false })) {
    hash.update(piece as Buffer);
    yield piece as Buffer;
  }
}

async function store(body: Multipart, part: FilePart, receiver: FileReceiver): Promise<void> {
  const { name, stream, fileName } = part;
  if (name in body.files) throw new BadMultipart('malformed', `There are two files named ${show(name)}.`);
  const hash = createHash('sha256');
  const contentType = isContentType(part.contentType) ? part.contentType : undefined;
  const file = await receiver.add(name, hashed(stream, hash), { fileName, contentType });
  body.files[name] = file;
  body.digests[name] = JSON.stringify([file.fileName, file.contentType, hash.digest('base64url')]);
}

/** A browser sends an empty file input as a file with an empty name. One that has bytes must not be dropped as such. */
async function checkEmpty({ name, stream }: FilePart): Promise<void> {
  const { done } = await stream.iterator({ destroyOnReturn: false }).next();
  if (!done)
    throw new BadMultipart('malformed', `The file ${show(name)} has an empty filename. Give it one.`);
}

const isPastLimit = (error: unknown): error is StoreJobsError =>
  isStoreJobsError(error, 'file_too_large') || isStoreJobsError(error, 'storage_full');

/** Reads a multipart body in constant memory. Whoever made the receiver closes it, whether or not this throws. */
export async function readMultipart(ctx: Context, rules: MultipartRules): Promise<Multipart> {
  if (ctx.req.readableEnded) {
    throw new Error("Earlier middleware has read a multipart body. Keep the host's parser off this path.");
  }
  // The sender chooses the names.
  const dictionary = () => Object.create(null) as Record<string, never>;
  const body: Multipart = { fields: dictionary(), files: dictionary(), digests: dictionary() };
  let receiver: FileReceiver | undefined;

  for await (const part of partsOf(ctx.req, rules)) {
    if ('value' in part) {
      (body.fields[part.name] ??= []).push(part.value);
      continue;
    }
    try {
      if (part.fileName === '') await checkEmpty(part);
      else if (!body.refused) {
        if (receiver === undefined) {
          receiver = await rules.receiverFor(body.fields);
          if (receiver === undefined) break;
          await receiver.expect(leastFileBytes(ctx, rules.maxFieldBytes));
        }
        await store(body, part, receiver);
      }
    } catch (error) {
      if (!rules.readsOn || !isPastLimit(error)) throw error;
      body.refused = { name: part.name, error };
    }
    await finished(part.stream.resume());
  }
  return body;
}
