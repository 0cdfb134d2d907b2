// Compiles the package into dist/, with the files that it reads at run time.
import { spawnSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';

const isNotCompiled = (path) => !path.endsWith('.ts') && (!path.endsWith('.js') || path.includes('assets'));

rmSync('dist', { recursive: true, force: true });
const { status } = spawnSync('npx', ['tsc'], { stdio: 'inherit' });
for (const folder of ['platform', 'admin'])
  cpSync(folder, `dist/${folder}`, { recursive: true, filter: isNotCompiled });
process.exitCode = status ?? 1;
