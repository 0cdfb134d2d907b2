import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdir, rename, rm } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Why a process is present at a cluster: it uses the server, or it is starting or stopping it. */
type Role = 'user' | 'lock';

/** A sign to other processes that lasts no longer than this process does. */
export interface Presence {
  /** Whether anyone else is present in the same role. */
  hasCompany(): Promise<boolean>;
  leave(): Promise<void>;
}

/**
 * Shows this process as present, by a listening socket in `folder`. Unlike a file with a process id, a
 * socket stops answering when its process is killed, and no later process can be mistaken for it.
 */
export async function announce(folder: string, role: Role): Promise<Presence> {
  const id = randomBytes(6).toString('hex');
  const name = `${role}-${id}`;
  const server = createServer((socket) => socket.destroy()).unref();
  // It gets its name once it listens. Until then others would take it for a dead one and remove it.
  const unnamed = join(folder, `new-${id}`);
  server.listen({ path: unnamed, writableAll: true, exclusive: true });
  await once(server, 'listening');
  await rename(unnamed, join(folder, name));

  return {
    async hasCompany() {
      for (const other of await readdir(folder)) {
        if (other === name || !other.startsWith(`${role}-`)) continue;
        if (await answers(join(folder, other))) return true;
        await rm(join(folder, other), { force: true });
      }
      return false;
    },
    async leave() {
      await rm(join(folder, name), { force: true });
      server.close();
    },
  };
}

/** Waits until no other process holds the folder's lock, and takes it. Leaving releases it. */
export async function lock(folder: string): Promise<Presence> {
  for (;;) {
    const presence = await announce(folder, 'lock');
    if (!(await presence.hasCompany())) return presence;
    await presence.leave();
    await sleep(20 + Math.random() * 80);
  }
}

function answers(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(path, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on('error', ({ code }: NodeJS.ErrnoException) => {
      resolve(code !== 'ECONNREFUSED' && code !== 'ENOENT');
    });
  });
}
