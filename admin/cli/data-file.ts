import { createReadStream } from 'node:fs';
import { printParseErrorCode, visit } from 'jsonc-parser';
import { show } from '../../platform/calendar/typed-text.js';
import type { Dictionary } from '../../platform/contract/dictionary.js';
import { messageOf, StoreJobsError } from '../../platform/contract/errors.js';
import { parsePairs } from './arguments.js';

const MOST_MEGABYTES = 100;

/** The data of some jobs or events. */
export interface Items {
  data: Dictionary[];
  /** Says where an item is in its file, to go before a message about it. */
  placeOf(index: number): string;
}

function invalid(message: string): StoreJobsError {
  return new StoreJobsError('invalid_data', message);
}

/** The text of a file, or of standard input for `-`. `name` is what errors call it. */
export async function readText(file: string, name: string): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of (file === '-'
      ? process.stdin
      : createReadStream(file)) as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > MOST_MEGABYTES * 2 ** 20) throw new Error(`it is over ${MOST_MEGABYTES} MB; split it`);
      chunks.push(chunk);
    }
  } catch (error) {
    throw invalid(`${name} cannot be read (${messageOf(error)}).`);
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw invalid(`${name} is not UTF-8 text. Save it as UTF-8.`);
  }
}

/**
 * Reads one object, a list of objects, or objects one after another, as in JSON lines. A number or a boolean
 * becomes the text that it is written as, so a long id or a price loses no digit. A null field is left out.
 */
export function parseItems(text: string, name: string, most: number): Items {
  // The brackets make a list of objects that follow each other, and the commas that it lacks are let pass.
  const source = `[${text}\n]`;
  const data: Dictionary[] = [];
  const lines: number[] = [];
  let fields: Map<string, string | undefined> | undefined;
  let key = '';
  let depth = 0;
  const refuse = (line: number, problem: string) => invalid(`${name}, line ${line + 1}: ${problem}.`);
  const nested = (line: number) => refuse(line, `"${show(key)}" must be text, not a list or an object`);
  const notAnObject = (line: number) => refuse(line, 'each item must be an object, such as {"orderId": "1"}');

  visit(
    source,
    {
      onArrayBegin(_offset, _length, line) {
        if (fields) throw nested(line);
        if (++depth > 2) throw notAnObject(line);
      },
      onArrayEnd: () => void (depth -= 1),
      onObjectBegin(_offset, _length, line) {
        if (fields) throw nested(line);
        if (data.length === most) throw refuse(line, `the most items in one file is ${most}. Split it`);
        fields = new Map();
        lines.push(line + 1);
      },
      onObjectProperty(property, _offset, _length, line) {
        if (fields!.has(property)) throw refuse(line, `"${show(property)}" is given twice`);
        key = property;
      },
      onLiteralValue(value: unknown, offset, length, line) {
        if (!fields) throw notAnObject(line);
        const written = typeof value === 'string' ? value : source.slice(offset, offset + length);
        fields.set(key, value === null ? undefined : written);
      },
      onObjectEnd() {
        data.push(Object.fromEntries([...fields!].filter(([, value]) => value !== undefined)) as Dictionary);
        fields = undefined;
      },
      onError(error, offset, _length, line) {
        const code = printParseErrorCode(error);
        if (code === 'CommaExpected' && depth === 1 && !fields) return;
        if (offset >= source.length - 1)
          throw invalid(`${name} ends too soon, or its brackets do not match.`);
        throw refuse(line, `this is not JSON (${code.replace(/\B[A-Z]/g, ' $&').toLowerCase()})`);
      },
    },
    { allowTrailingComma: true },
  );
  if (data.length === 0) throw invalid(`${name} has no items. Give a JSON object for each.`);
  return { data, placeOf: (index) => `${name}, line ${lines[index]}: ` };
}

/** The data from `key=value` arguments and a file, or standard input for `-`. The arguments go into each item. */
export async function readItems(
  pairs: readonly string[],
  file: string | undefined,
  most: number,
): Promise<Items> {
  const shared = parsePairs(pairs);
  if (file === undefined) return { data: [shared], placeOf: () => '' };
  const name = file === '-' ? 'Standard input' : file;
  const items = parseItems(await readText(file, name), name, most);
  return pairs.length === 0 ? items : { ...items, data: items.data.map((item) => ({ ...item, ...shared })) };
}
