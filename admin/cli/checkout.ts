// What `npm start` runs in a checkout: the command line, with the sample plugins and a few stores to look at.
import { fileURLToPath } from 'node:url';
import { createDemo } from '../../plugins/demo-store/demo.js';
import { runProgram } from './program.js';

/**
 * npm passes a SIGTERM only to the shell that it runs the script in, and some shells end without passing it on. `exec`
 * would help, but Windows has none. So this process stops when it finds that its shell has gone.
 */
function stopWithShell(): void {
  const shell = process.ppid;
  const watch = setInterval(() => {
    if (process.ppid === shell) return;
    clearInterval(watch);
    process.kill(process.pid, 'SIGTERM');
  }, 100).unref();
}

if (process.env['npm_lifecycle_event'] === 'start') stopWithShell();
const demo = createDemo();
await runProgram({
  baseFolder: fileURLToPath(new URL('../..', import.meta.url)),
  plugins: ['./plugins', ...demo.plugins],
  services: demo.services,
  encryptionKeys: process.env['ENCRYPTION_KEYS']?.split(',').filter(Boolean),
  prepare: (platform, folder) => demo.prepare(platform, { folder, smtpUrl: process.env['SMTP_URL'] }),
});
