// What `npm start` runs in a checkout: the command line, with the sample plugins and a few stores to look at.
import { fileURLToPath } from 'node:url';
import { createDemo } from '../../plugins/demo-store/demo.js';
import { runProgram } from './program.js';

const demo = createDemo();
await runProgram({
  baseFolder: fileURLToPath(new URL('../..', import.meta.url)),
  plugins: ['./plugins', ...demo.plugins],
  services: demo.services,
  encryptionKeys: process.env['ENCRYPTION_KEYS']?.split(',').filter(Boolean),
  prepare: (platform, folder) => demo.prepare(platform, { folder, smtpUrl: process.env['SMTP_URL'] }),
});
