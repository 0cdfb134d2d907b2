import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { EXIT, mistake } from './outcome.js';

const TEST_FILE = /\.(test|spec)\.[cm]?[jt]sx?$/;
const SKIPPED_FOLDER = /^(\.|node_modules$)/;

async function testFilesAt(path: string): Promise<string[]> {
  if (!existsSync(path))
    throw mistake(`There is no ${path}. Make a plugin with: storejobs new plugin <name>`);
  if (!(await stat(path)).isDirectory()) return [resolve(path)];
  const found: string[] = [];
  for (const entry of await readdir(path, { withFileTypes: true })) {
    const isWanted = entry.isDirectory() ? !SKIPPED_FOLDER.test(entry.name) : TEST_FILE.test(entry.name);
    if (isWanted) found.push(...(await testFilesAt(join(path, entry.name))));
  }
  return found;
}

/**
 * Node 20 runs no TypeScript, so it gets a script that loads the test as plugins are loaded. jiti's global
 * hook would need none, but it also compiles every dependency, which takes seconds for each file.
 */
function scriptFor(file: string): string {
  const importer = import.meta.resolve('../../platform/plugins/typescript/importer.js');
  const [module, path] = [importer, file].map((text) => JSON.stringify(text));
  return `import { Importer } from ${module};\nawait new Importer(${path}).import(${path});\n`;
}

/** Runs the test files at these paths with Node's test runner, each in a process of its own. */
export async function runTests(paths: readonly string[]): Promise<void> {
  const files = (await Promise.all(paths.map(testFilesAt))).flat();
  if (files.length === 0) throw mistake(`There is no *.test.ts file in ${paths.join(' or ')}.`);
  const folder = await mkdtemp(join(tmpdir(), 'storejobs-tests-'));
  try {
    const scripts = files.map((file, index) => join(folder, `${index + 1}-${basename(file)}.mjs`));
    await Promise.all(scripts.map((script, index) => writeFile(script, scriptFor(files[index]!))));
    const runner = spawn(process.execPath, ['--test', '--test-reporter=spec', ...scripts], {
      stdio: 'inherit',
    });
    for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => runner.kill(signal));
    const [code] = await once(runner, 'exit');
    process.exitCode = code === 0 ? 0 : EXIT.badNews;
  } finally {
    await rm(folder, { recursive: true });
  }
}
