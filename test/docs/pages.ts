import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** The README and the manual's pages. */
export const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith('.md'),
);

export const read = (page) => readFileSync(join(ROOT, page), 'utf8');

/** The source file behind each name that a program can import, such as `storejobs/admin`. */
export const ENTRY_POINTS = Object.fromEntries(
  Object.entries(JSON.parse(read('package.json')).exports)
    .filter(([, entry]) => entry.types)
    .map(([name, { types }]) => [
      `storejobs${name.slice(1)}`,
      join(ROOT, types.replace('dist/', '').replace('.d.ts', '.ts')),
    ]),
);
