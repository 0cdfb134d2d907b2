import { randomUUID } from 'node:crypto';
import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { GuestProgram } from '../execution/isolation/guest-command.js';

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

let fromSources: Promise<GuestProgram> | undefined;

/** A checkout runs as TypeScript, by a loader that needs threads and programs. A guest has neither, so it gets a bundle. */
async function bundle(): Promise<GuestProgram> {
  const esbuild = await import('esbuild');
  const folder = pathOf('../../node_modules/.cache/storejobs-guest');
  const main = join(folder, 'main.mjs');
  // Other processes may be reading it, or writing it too.
  const outfile = join(folder, `${randomUUID()}.mjs`);
  const entryPoints = [pathOf('guest-main.ts')];
  await esbuild.build({
    entryPoints,
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
  });
  await Promise.all([rename(outfile, main), esbuild.stop()]);
  return { main, folder };
}

/** What a guest runs. */
export function guestProgram(): Promise<GuestProgram> {
  if (import.meta.url.endsWith('.ts')) return (fromSources ??= bundle());
  return Promise.resolve({ main: pathOf('guest-main.js'), folder: pathOf('../..') });
}
