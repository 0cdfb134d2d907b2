import { randomBytes } from 'node:crypto';

const PIECE = randomBytes(1024 * 1024);

/** Bytes that do not compress, in new buffers of the size that a disk or a socket gives. */
export function* bytes(size) {
  for (let at = 0; at < size; at += 65_536) {
    const from = at % PIECE.length;
    yield Buffer.from(PIECE.subarray(from, from + Math.min(65_536, size - at)));
  }
}

/** Reads a stream to its end, and throws unless it has this many bytes. */
export async function drain(stream, size) {
  let count = 0;
  for await (const piece of stream) count += piece.length;
  if (count !== size) throw new Error(`${count} bytes came, and not ${size}.`);
}

/** Writes a file and reads it back. It gives the seconds for each, and the most memory that its process has had. */
export default {
  jobTypeId: '00000000-0000-4000-8000-000000000901',
  name: 'Copy',
  description: '',
  async execute({ data, files }) {
    const size = Number(data.size);
    const began = performance.now();
    await files.write('file', bytes(size));
    const written = performance.now();
    await drain(files.read('file'), size);
    const seconds = [written - began, performance.now() - written].map((ms) => ms / 1000);
    return { seconds, peakKb: process.resourceUsage().maxRSS };
  },
};
