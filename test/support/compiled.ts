// A compiled copy of the checkout, tests included, for the processes that tests start. Loading TypeScript would take
// each of them about three times as long. The copy goes when this process ends.
import { cp, readdir, rm, symlink } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { buildSync } from 'esbuild';
import { newClusterFolder } from './cluster.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const FOLDERS = ['platform', 'admin', 'migrations', 'plugins', 'test'];
const NOT_NEEDED = /\/test\/bench$|\.test\.ts$/;

const { folder } = await newClusterFolder();
const dist = join(folder, 'dist');
await cp(join(ROOT, 'package.json'), join(folder, 'package.json'));
await symlink(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
await Promise.all(
  FOLDERS.map((name) =>
    cp(join(ROOT, name), join(dist, name), { recursive: true, filter: (path) => !NOT_NEEDED.test(path) }),
  ),
);
const sources = (await readdir(dist, { recursive: true })).filter((file) => file.endsWith('.ts'));
buildSync({
  entryPoints: sources.map((file) => join(dist, file)),
  outdir: dist,
  outbase: dist,
  target: 'es2023',
  logLevel: 'silent',
});
// A folder of plugins would otherwise be loaded from its TypeScript.
await Promise.all(sources.filter((file) => file.startsWith('plugins')).map((file) => rm(join(dist, file))));

/** The URL of a source file's compiled copy. */
export function compiled(source) {
  return pathToFileURL(join(dist, relative(ROOT, fileURLToPath(source)).replace(/\.ts$/, '.js')));
}
