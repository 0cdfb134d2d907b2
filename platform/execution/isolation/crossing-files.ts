// Files cross between a node and a guest one chunk at a time, each when the receiving side asks for it.
import type { Readable } from 'node:stream';
import { StoreJobsError } from '../../contract/errors.js';
import type { FileDetails } from '../../contract/files.js';
import type { JobData } from '../../contract/plugin.js';
import { isRecord } from '../../plugins/member-checks.js';
import { chunksOf, type NewFile } from '../../queue/files/sources.js';

/** A third of a stored chunk. V8 would keep longer messages apart, and free them so late that they double the memory used. */
const PIECE_BYTES = 86 * 1024;

/** Each takes memory on the node, which no limit of the guest's counts. */
const MOST_READINGS = 100;

/** Gives the next chunk, or `undefined` at the end. Called with true, it closes the source instead. */
export type Pull = (stop?: boolean) => Promise<Uint8Array | undefined>;

async function* inPieces(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) yield chunk.subarray(at, at + PIECE_BYTES);
  }
}

/** A {@link Pull} that lets go of its chunks when they end, since a link keeps each function until the job does. */
export function pullOf(chunks: AsyncIterable<Uint8Array>): Pull {
  let iterator: AsyncIterator<Uint8Array> | undefined = inPieces(chunks);
  return async (stop) => {
    const next = await (stop ? iterator?.return?.() : iterator?.next());
    if (next?.done === false) return next.value;
    iterator = undefined;
    return undefined;
  };
}

/** The chunks behind a {@link Pull}. */
export async function* pulled(pull: Pull): AsyncGenerator<Uint8Array> {
  let hasEnded = false;
  try {
    for (let chunk = await pull(); chunk !== undefined; chunk = await pull()) yield chunk;
    hasEnded = true;
  } finally {
    if (!hasEnded) pull(true).catch(() => {});
  }
}

/** A guest's file as two arguments of a call. */
export function crossingFile(file: NewFile): [FileDetails, Pull] {
  const { fileName, contentType, size } = file;
  return [{ fileName, contentType, size }, pullOf(chunksOf(file))];
}

/** On the node: a guest's calls that move files. Whatever else is in their arguments, the real `JobData` checks. */
export class FileRelay {
  private readonly readings = new Map<unknown, Pull>();

  constructor(private readonly jobData: JobData) {}

  serve(method: string | undefined, args: unknown[]): unknown {
    if (method === 'read') return this.read(args);
    if (method === 'schedule') return this.schedule(args);
    if (method !== 'write') return this.jobData.files.list();
    const [name, details, pull] = args as [string, FileDetails, Pull];
    return this.jobData.files.write(name, pulled(pull), details);
  }

  /** The guest numbers its readings. Without a job's id, the file is the job's own. */
  private async read(args: unknown[]): Promise<Uint8Array | undefined> {
    const [no, from, stop] = args as [
      number,
      { name: string } | { name: string; jobId: string },
      boolean | undefined,
    ];
    const { files, jobs } = this.jobData;
    const open = (): Readable =>
      'jobId' in from ? jobs.readFile(from.jobId, from.name) : files.read(from.name);
    const pull = this.readings.get(no) ?? this.begin(no, open);
    let chunk: Uint8Array | undefined;
    try {
      return (chunk = await pull(stop));
    } finally {
      if (chunk === undefined) this.readings.delete(no);
    }
  }

  private begin(no: number, open: () => Readable): Pull {
    if (this.readings.size >= MOST_READINGS) {
      const message = `An isolated job can read ${MOST_READINGS} files at once. Finish or destroy some streams first.`;
      throw new StoreJobsError('rate_limited', message);
    }
    const pull = pullOf(open());
    this.readings.set(no, pull);
    return pull;
  }

  /** After the usual arguments come each file's details, and each file's {@link Pull}, by name. */
  private schedule([job, data, options, details, pulls]: unknown[]): Promise<string> {
    const files = Object.entries(isRecord(pulls) ? pulls : {}).map(([name, pull]) => [
      name,
      { ...(Reflect.get(Object(details), name) as FileDetails), source: pulled(pull as Pull) },
    ]);
    return this.jobData.jobs.schedule(job as string, data as {}, {
      ...(options as object),
      files: Object.fromEntries(files) as {},
    });
  }
}
