// Runs before `npm start` and `npm test` in a checkout. The published package installs nothing.
import { spawnSync } from 'node:child_process';
import { isStoreJobsError } from '../platform/contract/errors.js';
import { findPrograms, installCommand } from '../platform/host/private-database/programs.js';

async function whatIsMissing(): Promise<string | undefined> {
  try {
    await findPrograms();
    return undefined;
  } catch (error) {
    if (isStoreJobsError(error, 'postgres_missing')) return error.message;
    throw error;
  }
}

function installIfAllowed(): void {
  if (process.platform === 'win32') return;
  const { command, needsRoot } = installCommand();
  const needsSudo = needsRoot && process.getuid?.() !== 0;
  if (needsSudo && spawnSync('sudo', ['-n', 'true']).status !== 0) return;

  console.log(`Installing PostgreSQL: ${command}`);
  const args = ['DEBIAN_FRONTEND=noninteractive', 'sh', '-c', command];
  if (needsSudo) spawnSync('sudo', ['-n', 'env', ...args], { stdio: 'inherit' });
  else spawnSync('env', args, { stdio: 'inherit' });
}

const hasOwnDatabase = process.argv.includes('--unless-database-url') && Boolean(process.env['DATABASE_URL']);

if (!hasOwnDatabase && (await whatIsMissing())) {
  installIfAllowed();
  const missing = await whatIsMissing();
  if (missing) {
    console.error(missing);
    process.exitCode = 1;
  }
}
