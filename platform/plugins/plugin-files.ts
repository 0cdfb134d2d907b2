import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';

const EXTENSIONS = ['.ts', '.mts', '.cts', '.js', '.mjs', '.cjs', '.tsx', '.jsx'];
const NOT_A_PLUGIN = /^\.|^(node_modules|tests?|__tests__)$|\.(test|spec|d)\.[cm]?[jt]sx?$/;
const CONDITIONS = new Set(['.', 'node', 'import', 'require', 'default']);

/** The names in a folder of plugins that may be a plugin's file or folder, in order. */
export async function namesToLoad(folder: string): Promise<string[]> {
  return (await readdir(folder)).filter((name) => !NOT_A_PLUGIN.test(name)).sort();
}

/** Whether a file is TypeScript or JavaScript. */
export function isCode(file: string): boolean {
  return EXTENSIONS.includes(extname(file));
}

/** A folder's index file, if it has one. */
export function indexFile(folder: string): string | undefined {
  return EXTENSIONS.map((extension) => join(folder, `index${extension}`)).find((file) => existsSync(file));
}

/** The entry of a folder that is a package. A package.json that only sets `type` does not make it one. */
export async function packageEntry(folder: string): Promise<string | undefined> {
  const file = join(folder, 'package.json');
  if (!existsSync(file)) return undefined;
  const text = await readFile(file, 'utf8');
  const manifest = JSON.parse(text.trim()) as { name?: string; main?: string; exports?: unknown };
  const entry = mainExport(manifest.exports) ?? manifest.main;
  if (entry) return join(folder, entry);
  return manifest.name ? indexFile(folder) : undefined;
}

/** The main file in a package's `exports`. Node resolves these only for a package name, not for a folder's path. */
function mainExport(target: unknown): string | undefined {
  if (typeof target === 'string') return target;
  return Object.entries(target ?? {})
    .filter(([key]) => Array.isArray(target) || CONDITIONS.has(key))
    .map(([, value]) => mainExport(value))
    .find(Boolean);
}
