import { createReadStream, type Stats, statSync } from 'node:fs';
import { basename, extname } from 'node:path';
import { show } from '../../platform/calendar/typed-text.js';
import type { GivenFiles } from '../../platform/contract/files.js';
import { CHUNK_BYTES } from '../../platform/queue/files/sources.js';
import { mistake } from './outcome.js';

/** The types of the files that stores commonly exchange. */
const TYPES = new Map([
  ['.csv', 'text/csv'],
  ['.json', 'application/json'],
  ['.pdf', 'application/pdf'],
  ['.txt', 'text/plain'],
  ['.xml', 'application/xml'],
  ['.zip', 'application/zip'],
]);

/** Opens the file only when its turn comes, so that a call which is refused leaves nothing open. */
async function* contentOf(path: string): AsyncGenerator<Buffer> {
  yield* createReadStream(path, { highWaterMark: CHUNK_BYTES });
}

function fromDisk(path: string): GivenFiles[string] {
  const found: Stats | undefined = statSync(path, { throwIfNoEntry: false });
  if (found === undefined || found.isDirectory())
    throw mistake(`There is no file "${show(path)}" to attach.`);
  return {
    source: contentOf(path),
    fileName: basename(path),
    contentType: TYPES.get(extname(path).toLowerCase()),
    size: found.isFile() ? found.size : undefined,
  };
}

/** The files that `--attach name=path` names. `takesInput` says that standard input is already spoken for. */
export function attachedFiles(pairs: readonly string[], takesInput: boolean): GivenFiles {
  const files = new Map<string, GivenFiles[string]>();
  for (const pair of pairs) {
    const [, name, path] = /^([^=]+)=(.+)$/s.exec(pair) ?? [];
    if (name === undefined || path === undefined)
      throw mistake(`--attach takes a name and a path, such as list=prices.csv, not "${show(pair)}".`);
    if (files.has(name)) throw mistake(`--attach names "${show(name)}" twice.`);
    if (path === '-' && (takesInput || [...files.values()].includes(process.stdin)))
      throw mistake('Only one file can come from standard input.');
    files.set(name, path === '-' ? process.stdin : fromDisk(path));
  }
  return Object.fromEntries(files);
}
