import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const FOLDER = new URL('../assets/', import.meta.url);

/** The files that pages load, and a version that changes when any of them does. */
export interface Assets {
  readonly version: string;
  readonly files: ReadonlyMap<string, string>;
}

/** Reads the assets into memory. The style sheets are served as one. */
export function loadAssets(): Assets {
  const read = (name: string) => readFileSync(new URL(name, FOLDER), 'utf8');
  const sheets = readdirSync(FOLDER).filter((name) => name.endsWith('.css'));
  const htmx = createRequire(import.meta.url).resolve('htmx.org/dist/htmx.min.js');
  const files = new Map([
    ['admin.css', sheets.sort().map(read).join('\n')],
    ['admin.js', read('admin.js')],
    ['htmx.js', readFileSync(htmx, 'utf8')],
    ['icons.svg', read('icons.svg')],
    ['logo.svg', read('logo.svg')],
  ]);
  return { files, version: hash('sha256', [...files.values()].join()).slice(0, 12) };
}
