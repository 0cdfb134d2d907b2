// The file that `tenants.export` writes: JSON lines, of which those that begin with MARK are not rows.
// docs/past-one-database.md describes it for its readers.
import { createHash } from 'node:crypto';
import { migrations } from '../../migrations/index.js';
import { StoreJobsError } from '../contract/errors.js';
import { show } from '../support/text.js';
import { blocksOfLines, NEWLINE } from './lines.js';
import type { Snapshot, SnapshotHeader } from './snapshot.js';
import type { StoreTable } from './store-tables.js';

const VERSION = 1;
/** The tables that the rows are of. */
const SCHEMA = Object.keys(migrations).at(-1)!;
const MARK = '{"storejobs":';
const BEGINNING = Buffer.from(`${MARK}"export"`);
/** Far more than a row can have. It keeps a file with no line breaks from filling the memory. */
const LONGEST_LINE_BYTES = 256 * 1024 * 1024;

type MarkedLine =
  | ({ storejobs: 'export'; version: number; schema: string } & SnapshotHeader)
  | { storejobs: 'table'; name: string }
  | { storejobs: 'end'; sha256: string };

/** The header comes first, and then blocks of rows. */
export type ExportPart = { header: SnapshotHeader } | { table: string; lines: Buffer };

export function invalidExport(problem: string, options?: ErrorOptions): StoreJobsError {
  return new StoreJobsError('invalid_export', `${problem} Nothing was imported.`, options);
}

/** For a file that begins as an export does, and then is not one. */
export function damagedExport(how: string, options?: ErrorOptions): StoreJobsError {
  return invalidExport(`The export is damaged: ${how}. Copy it again, or make a new one.`, options);
}

const foreignFile = () =>
  invalidExport('This is not an export of a store. If it is a compressed one, unpack it first.');

const goesOn = () => damagedExport('it goes on after its last line');

const lineOf = (line: MarkedLine) => Buffer.from(`${JSON.stringify(line)}\n`);

/** The bytes of an export. */
export async function* writeExport(
  snapshot: Snapshot,
  tables: readonly StoreTable[],
): AsyncGenerator<Buffer> {
  async function* content() {
    yield lineOf({ storejobs: 'export', version: VERSION, schema: SCHEMA, ...snapshot.header });
    for (const table of tables) {
      yield lineOf({ storejobs: 'table', name: table.name });
      yield* snapshot.rows(table);
    }
  }
  const hash = createHash('sha256');
  for await (const chunk of content()) {
    hash.update(chunk);
    yield chunk;
  }
  yield lineOf({ storejobs: 'end', sha256: hash.digest('hex') });
}

/** The stream as bytes. It refuses another kind of file at its first bytes. */
async function* checkedBytes(stream: AsyncIterable<Uint8Array | string>): AsyncGenerator<Buffer> {
  let start = Buffer.alloc(0);
  for await (const given of stream) {
    const chunk = Buffer.from(given);
    if (start.length < BEGINNING.length) {
      start = Buffer.concat([start, chunk]).subarray(0, BEGINNING.length);
      if (!start.equals(BEGINNING.subarray(0, start.length))) throw foreignFile();
    }
    yield chunk;
  }
}

/** Cuts a block into its marked lines and the runs of rows between them. */
function* sectionsOf(block: Buffer): Generator<{ bytes: Buffer; line?: MarkedLine }> {
  const whole = block.subarray(0, block.lastIndexOf('\n') + 1);
  for (let from = 0; from < whole.length;) {
    const isMarked = whole.toString('latin1', from, from + MARK.length) === MARK;
    const end = whole.indexOf(isMarked ? '\n' : `\n${MARK}`, from) + 1 || whole.length;
    const bytes = whole.subarray(from, end);
    yield isMarked ? { bytes, line: parseLine(bytes) } : { bytes };
    from = end;
  }
}

function parseLine(bytes: Buffer): MarkedLine {
  try {
    return JSON.parse(bytes.toString()) as MarkedLine;
  } catch (cause) {
    throw damagedExport('a line is not JSON', { cause });
  }
}

function checkRelease({ version, schema }: { version: number; schema: string }): void {
  if (version === VERSION && schema === SCHEMA) return;
  throw invalidExport(
    `The export has format ${show(version)} and schema ${show(schema)}, and this release reads format ${VERSION} ` +
      `and schema "${SCHEMA}". Import it with the release that wrote it, and upgrade afterwards.`,
  );
}

/** Reads an export. Only when it ends without an error is the file known to be whole. */
export async function* readExport(stream: AsyncIterable<Uint8Array | string>): AsyncGenerator<ExportPart> {
  const hash = createHash('sha256');
  let latest: MarkedLine | undefined;
  const blocks = blocksOfLines(checkedBytes(stream), (length) => {
    if (length > LONGEST_LINE_BYTES) throw damagedExport('a line is too long');
  });
  for await (const block of blocks) {
    for (const { bytes, line } of sectionsOf(block)) {
      if (latest?.storejobs === 'end') throw goesOn();
      if (line === undefined) {
        if (latest?.storejobs !== 'table') throw damagedExport('a row belongs to no table');
        yield { table: latest.name, lines: bytes };
      } else if (line.storejobs === 'export') {
        if (latest !== undefined) throw damagedExport('it has a second header');
        checkRelease(line);
        yield { header: line };
      } else if (line.storejobs === 'end' && line.sha256 !== hash.copy().digest('hex')) {
        throw damagedExport('its checksum does not match');
      }
      hash.update(bytes);
      latest = line ?? latest;
    }
    if (latest?.storejobs === 'end' && block.at(-1) !== NEWLINE) throw goesOn();
  }
  if (latest?.storejobs !== 'end')
    throw invalidExport('The export is cut short. Copy it again, or make a new one.');
}
