import { Readable } from 'node:stream';

/** A stream of bytes that asks for nothing until it is read. */
export function byteStream(chunks: AsyncIterable<Uint8Array>): Readable {
  return Readable.from(chunks, { objectMode: false });
}
