// A compiled copy of the checkout, tests included, for the processes that tests start. Loading TypeScript would take
// each of them about three times as long. The copy goes when this process ends.
import { cp, readdir, readFile, rm, symlink } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build, stop } from 'esbuild';
import { newClusterFolder } from './cluster.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const FOLDERS = ['platform', 'admin', 'migrations', 'plugins', 'test'];
const NOT_NEEDED = /\/test\/bench$|\.test\.ts$/;

/** The files that something names by their path. The others are bundled, since Node is slow to load many modules. */
const LOADED_BY_PATH =
  /^(test|plugins)\/|^(platform|platform\/testing|admin|admin\/api)\/index\.ts$|\/(bin|checkout|config|guest-main|importer)\.ts$|^admin\/monitoring\.ts$/;

/** A module finds files beside itself, so it keeps its own URL in whichever bundle it lands. */
const keepingUrls = {
  name: 'keeping URLs',
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.ts$/ }, async ({ path }) => {
      const url = JSON.stringify(pathToFileURL(path.replace(/\.ts$/, '.js')));
      const contents = (await readFile(path, 'utf8'))
        .replaceAll(/import\.meta\.resolve\(('\.[^']*')\)/g, 'new URL($1, import.meta.url).href')
        .replaceAll('import.meta.url', url);
      return { contents, loader: 'ts' };
    }),
};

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
await build({
  entryPoints: sources.filter((file) => LOADED_BY_PATH.test(file)).map((file) => join(dist, file)),
  outdir: dist,
  outbase: dist,
  bundle: true,
  splitting: true,
  packages: 'external',
  format: 'esm',
  platform: 'node',
  target: 'es2023',
  logLevel: 'silent',
  plugins: [keepingUrls],
});
await stop();
// A folder of plugins would otherwise be loaded from its TypeScript.
await Promise.all(sources.filter((file) => file.startsWith('plugins')).map((file) => rm(join(dist, file))));

/** The URL of a source file's compiled copy. */
export function compiled(source) {
  return pathToFileURL(join(dist, relative(ROOT, fileURLToPath(source)).replace(/\.ts$/, '.js')));
}
