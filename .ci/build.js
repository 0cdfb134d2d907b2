// Compiles the package into dist/, with the files that it reads at run time.
import { spawnSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const isNotCompiled = (path) => !path.endsWith('.ts') && (!path.endsWith('.js') || path.includes('assets'));

rmSync('dist', { recursive: true, force: true });
// On Windows, npx and tsc are batch files, which only a shell can start.
const require = createRequire(import.meta.url);
const manifest = require.resolve('typescript/package.json');
const tsc = join(dirname(manifest), require(manifest).bin.tsc);
const { status } = spawnSync(process.execPath, [tsc], { stdio: 'inherit' });
for (const folder of ['platform', 'admin'])
  cpSync(folder, `dist/${folder}`, { recursive: true, filter: isNotCompiled });
process.exitCode = status ?? 1;
