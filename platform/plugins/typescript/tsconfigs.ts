import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import {
  createFilesMatcher,
  createPathsMatcher,
  parseTsconfig,
  type TsConfigJsonResolved,
} from 'get-tsconfig';
import { parse } from 'jsonc-parser';

/** What a `tsconfig.json` says about compiling. */
export interface Tsconfig {
  readonly options: NonNullable<TsConfigJsonResolved['compilerOptions']>;
  /** False if a file that it extends could not be read, as when that is a development dependency. */
  readonly isWhole: boolean;
  /** The paths that an import may stand for, by `paths` and `baseUrl`. */
  readonly pathsFor: (specifier: string) => string[];
  readonly includes: (file: string) => boolean;
}

const NONE: Tsconfig = { options: {}, isWhole: true, pathsFor: () => [], includes: () => false };

function parseLeniently(path: string): { config: TsConfigJsonResolved; isWhole: boolean } {
  try {
    return { config: parseTsconfig(path), isWhole: true };
  } catch {
    const { extends: _unread, ...config } = Object(parse(readFileSync(path, 'utf8')));
    return { config, isWhole: false };
  }
}

function read(path: string): Tsconfig {
  const { config, isWhole } = parseLeniently(path);
  const matchFile = createFilesMatcher({ path, config }, true);
  return {
    options: config.compilerOptions ?? {},
    isWhole,
    pathsFor: createPathsMatcher({ path, config }) ?? NONE.pathsFor,
    includes: (file) => matchFile(file) !== undefined,
  };
}

/** Finds the `tsconfig.json` that applies in a folder, and reads each once. */
export class Tsconfigs {
  private readonly byFolder = new Map<string, Tsconfig>();

  /** The nearest one upwards. An installed package does not get that of the project around it. */
  nearest(folder: string): Tsconfig {
    if (!this.byFolder.has(folder)) this.byFolder.set(folder, this.find(folder));
    return this.byFolder.get(folder)!;
  }

  private find(folder: string): Tsconfig {
    if (basename(folder) === 'node_modules') return NONE;
    const path = join(folder, 'tsconfig.json');
    // A guest may look only around its own source.
    if (process.permission?.has('fs.read', path) === false) return NONE;
    if (existsSync(path)) return read(path);
    return folder === dirname(folder) ? NONE : this.nearest(dirname(folder));
  }
}
