// Compiles the package into dist/, with the files that it reads at run time.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, rmSync } from 'node:fs';

const RUN_TIME_FILES = ['platform/storage/routines', 'admin/views', 'admin/locales', 'admin/assets'];

rmSync('dist', { recursive: true, force: true });
const { status } = spawnSync('npx', ['tsc'], { stdio: 'inherit' });
for (const folder of RUN_TIME_FILES.filter(existsSync)) cpSync(folder, `dist/${folder}`, { recursive: true });
process.exitCode = status ?? 1;
