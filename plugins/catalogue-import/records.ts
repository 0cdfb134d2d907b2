import { pipeline, type Readable } from 'node:stream';
import { CsvError, parse } from 'csv-parse';
import iconv from 'iconv-lite';
import { fileProblem } from './file-problem.js';

/** Keeps a quote that is never closed from drawing the whole file into memory. A description can be half of this. */
const MOST_ROW_BYTES = 1_000_000;

/** A file that can be read from its start any number of times. */
export interface CsvFile {
  readonly open: () => Readable | Promise<Readable>;
  readonly encoding?: string | undefined;
}

/** A row's cells, and its number in a spreadsheet. A cell with line breaks does not make further rows. */
export interface CsvRecord {
  readonly no: number;
  readonly cells: readonly string[];
}

function causeOf({ code }: CsvError): string {
  if (code === 'CSV_MAX_RECORD_SIZE') {
    return 'the row is far too long, or a cell opens with a quotation mark that is never closed. Shorten it, or remove the mark.';
  }
  return (
    'a cell opens with a quotation mark, but does not end with one. ' +
    'Remove the mark, or put marks around the whole cell and double those within it.'
  );
}

/** Streams a file's rows. It throws when it comes to one that is not CSV. */
export async function* readRecords(file: CsvFile, delimiter: string): AsyncGenerator<CsvRecord> {
  const parser = parse({
    bom: true,
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    trim: true,
    // An inch mark in a cell that is not quoted is text.
    relax_quotes: true,
    relax_column_count: true,
    max_record_size: MOST_ROW_BYTES,
    // A stream that fails drops the rows that it holds. This way, an error waits for its turn behind them.
    skip_records_with_error: true,
    on_skip: (error) => void parser.push(error),
  });
  // The parser reads UTF-8 itself. TextDecoder is no help with the others: that of Node.js 20 misreads Windows-1252.
  const { encoding = 'utf-8' } = file;
  const decoders = encoding === 'utf-8' ? [] : [iconv.decodeStream(encoding)];
  // An error of any of the streams comes out of the parser.
  pipeline([await file.open(), ...decoders, parser], () => {});

  let no = 0;
  for await (const cells of parser as AsyncIterable<string[] | CsvError>) {
    if (cells instanceof CsvError) throw fileProblem(no + 1, causeOf(cells));
    // Excel takes a first line such as "sep=;" for itself, and does not show it.
    if (no === 0 && /^sep=.?$/.test(cells.join(delimiter))) continue;
    yield { no: (no += 1), cells };
  }
}

/** Spaces of any kind become one, and what cannot be seen goes. */
export function tidy(cell: string | undefined = ''): string {
  return cell
    .replace(/[\u200b\ufeff]/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}
