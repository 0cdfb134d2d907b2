import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, parse, sep } from 'node:path';
import type { ModuleReader } from '../../plugins/module-reader.js';
import { isCode } from '../../plugins/plugin-files.js';

const IMPORT = /\b(?:from|import|require)\s*\(?\s*(['"])([^'"\n]+)\1/g;

const isWithin = (folder: string, path: string) => `${path}${sep}`.startsWith(join(folder, sep));
const everythingIn = (folder: string) => join(folder, '*');

/** A folder and those above it, the nearest first. */
function ancestry(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...ancestry(dirname(folder))];
}

/** A build folder may have a package.json that only sets `type`. */
function isPackageRoot(folder: string): boolean {
  const manifest = join(folder, 'package.json');
  if (basename(dirname(folder)) === 'node_modules') return true;
  return existsSync(manifest) && /"name"\s*:/.test(readFileSync(manifest, 'utf8'));
}

/** A file with those that it imports by relative paths or `paths`, as far as they lie in or below its folder. */
function withImports(entry: string, { importer }: ModuleReader): string[] {
  const files = new Set([entry]);
  for (const file of files) {
    if (!isCode(file)) continue;
    for (const [, , specifier = ''] of readFileSync(file, 'utf8').matchAll(IMPORT)) {
      const found = importer.findImport(specifier, file);
      if (found === undefined || !isWithin(dirname(entry), found)) continue;
      const isModule = isCode(found) || found.endsWith('.json');
      if (isModule && !basename(found).startsWith('storejobs.config.')) files.add(found);
    }
  }
  return [...files];
}

/** What Node and jiti read to resolve the imports of a file in this folder. Node fails if it may not even look. */
function forImportsFrom(folder: string): string[] {
  return ancestry(folder).flatMap((above) => {
    const modules = join(above, 'node_modules');
    return [
      join(above, 'package.json'),
      join(above, 'tsconfig*'),
      ...(existsSync(modules) ? readable(modules) : [everythingIn(modules)]),
    ];
  });
}

/** A file or folder in the form that Node's `--allow-fs-read` takes. Throws if it does not exist. */
export function readable(path: string): string[] {
  const forms = [path, realpathSync(path)];
  return statSync(path).isDirectory() ? forms.map(everythingIn) : forms;
}

/** What a folder of code needs to run: itself, and the packages installed around it. */
export function readableForFolder(folder: string): string[] {
  return [...readable(folder), ...forImportsFrom(folder)];
}

/**
 * What a source may read. A folder, a package or a folder's index file has that folder. Any other file may lie among
 * the host's own, so it has only what it imports.
 */
export function readableForSource(
  { path, isPackage }: { path: string; isPackage: boolean },
  baseFolder: string,
  reader: ModuleReader,
): string[] {
  if (statSync(path).isDirectory()) return readableForFolder(path);
  const folder = dirname(path);
  const own = isPackage
    ? ancestry(folder).find(isPackageRoot)
    : parse(path).name === 'index'
      ? folder
      : undefined;
  if (own !== undefined && !isWithin(own, realpathSync(baseFolder))) return readableForFolder(own);
  const files = withImports(path, reader);
  return [...files, ...[...new Set(files.map(dirname))].flatMap(forImportsFrom)];
}
