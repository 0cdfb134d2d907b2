export const NEWLINE = 10;

/** About how many bytes of rows go into one statement. */
const BATCH_BYTES = 256 * 1024;

/**
 * Regroups a stream into blocks of whole lines, each with its line break. Only the very last block may lack one.
 * `onLength` is told how long the unfinished line has become.
 */
export async function* blocksOfLines(
  chunks: AsyncIterable<Buffer>,
  onLength: (bytes: number) => void = () => {},
): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    for (let from = 0; from < chunk.length; from += BATCH_BYTES) {
      const part = chunk.subarray(from, from + BATCH_BYTES);
      const end = size + part.length < BATCH_BYTES ? 0 : part.lastIndexOf(NEWLINE) + 1;
      if (end > 0) {
        yield Buffer.concat([...held, part.subarray(0, end)]);
        held = [];
        size = 0;
      }
      held.push(part.subarray(end));
      onLength((size += part.length - end));
    }
  }
  if (size > 0) yield Buffer.concat(held);
}

/** A block of JSON lines as one JSON array. */
export function asJsonArray(lines: Buffer): Buffer {
  const array = Buffer.concat([Buffer.from('['), lines.subarray(0, -1), Buffer.from(']')]);
  for (let at = array.indexOf(NEWLINE); at >= 0; at = array.indexOf(NEWLINE, at)) array.write(',', at);
  return array;
}
