import { existsSync, realpathSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { isAbsolute, join, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { pluginsExportedBy } from './plugin-exports.js';
import { indexFile, isCode, namesToLoad, packageEntry } from './plugin-files.js';
import type { ProblemList } from './problem-list.js';
import type { Importer } from './typescript/importer.js';

/** A class or object that a file exports and that looks like a plugin. */
interface Exported {
  readonly value: object;
  readonly origin: string;
}

/** Imports files, folders and packages, and finds the plugins in them. What fails goes to the problem list. */
export class ModuleReader {
  /** Loads the importer, which a host that names no path or package never needs. */
  static async create(baseFolder: string, hostModule: object, problems: ProblemList): Promise<ModuleReader> {
    const { Importer } = await import('./typescript/importer.js');
    const base = resolve(baseFolder);
    const importer = new Importer(join(base, 'index.js'), { virtualModules: { storejobs: hostModule } });
    return new ModuleReader(importer, base, problems);
  }

  /** The real paths of the sources that must not run in this process. */
  private readonly isolated: string[] = [];

  private constructor(
    readonly importer: Importer,
    private readonly baseFolder: string,
    private readonly problems: ProblemList,
  ) {}

  /** Passes over this source in any folder that it reads, and refuses it by name. */
  keepOut(source: unknown): void {
    try {
      const path = this.locate(source as string | URL)?.path;
      if (path !== undefined) this.isolated.push(realpathSync(path));
    } catch {
      // Loading the isolated source says what is wrong with it.
    }
  }

  /** The plugins at a path or file URL, or else in the package of that name. */
  read(source: string | URL): Promise<Exported[]> {
    return this.reporting(String(source), async () => {
      const path = this.locate(source)?.path;
      if (path === undefined) return [];
      if (this.isIsolated(path)) throw new Error('it is, or is part of, an isolated source. List it once');
      return (await stat(path)).isDirectory() ? this.readFolder(path) : this.readNamedFile(path);
    });
  }

  /** The file or folder that a source names, or a package's entry. Nothing is imported. */
  locate(source: string | URL): { path: string; isPackage: boolean } | undefined {
    const name = typeof source === 'string' && !source.startsWith('file:') ? source : fileURLToPath(source);
    const path = resolve(this.baseFolder, name);
    if (existsSync(path)) return { path, isPackage: false };

    const isPath = name.startsWith('.') || isAbsolute(name);
    const file = this.importer.resolve(isPath ? path : name);
    if (file) return { path: file, isPackage: !isPath };
    const noPackage = `no such package can be imported from ${this.baseFolder}. Install it, or correct the name`;
    this.problems.add(name, isPath ? `there is no file or folder at ${path}` : noPackage);
    return undefined;
  }

  private async readFolder(folder: string): Promise<Exported[]> {
    const entry = await packageEntry(folder);
    if (entry) return this.readNamedFile(this.resolveEntry(entry));

    const found: Exported[] = [];
    for (const name of await namesToLoad(folder)) {
      const path = join(folder, name);
      found.push(...(await this.reporting(path, () => this.readFolderItem(path))));
    }
    return found;
  }

  private async readFolderItem(path: string): Promise<Exported[]> {
    if (!(await stat(path)).isDirectory()) return isCode(path) ? this.readFile(path) : [];
    const entry = (await packageEntry(path)) ?? indexFile(path);
    return entry ? this.readFile(this.resolveEntry(entry)) : [];
  }

  /** Reads a file that the host named. Unlike a file found in a folder, it must export a plugin. */
  private readNamedFile(file: string): Promise<Exported[]> {
    return this.reporting(file, async () => {
      const found = await this.import(file);
      if (found.length === 0) {
        this.problems.add(
          file,
          'it exports no plugin. Export a class or object with jobTypeId, name and execute',
        );
      }
      return found;
    });
  }

  private readFile(file: string): Promise<Exported[]> {
    return this.reporting(file, async () => (this.isIsolated(file) ? [] : this.import(file)));
  }

  private isIsolated(path: string): boolean {
    return this.isolated.some((source) => `${realpathSync(path)}${sep}`.startsWith(`${source}${sep}`));
  }

  private async import(file: string): Promise<Exported[]> {
    // The real path is imported, or a file that is also reached through a link would be run twice.
    const module: object = Object(await this.importer.import(await realpath(file)));
    return pluginsExportedBy(module).map((value) => ({ value, origin: file }));
  }

  private resolveEntry(entry: string): string {
    const file = this.importer.resolve(entry);
    if (!file) throw new Error(`its package.json names ${entry}, which does not exist. Build it first`);
    return file;
  }

  private async reporting(subject: string, read: () => Promise<Exported[]>): Promise<Exported[]> {
    try {
      return await read();
    } catch (error) {
      this.problems.addThrown(subject, 'it failed to load', error);
      return [];
    }
  }
}
