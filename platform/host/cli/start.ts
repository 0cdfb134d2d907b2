import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join, resolve } from 'node:path';
import { createAdminApp, DEFAULT_PATH } from '../../../admin/index.js';
import { messageOf, StoreJobsError } from '../../contract/errors.js';
import type { HostServices } from '../../contract/plugin.js';
import type { PluginSource } from '../../plugins/loader.js';
import { endsWithin } from '../../support/time.js';
import { createPlatform } from '../create-platform.js';
import type { Platform } from '../platform.js';
import { startPrivateCluster } from '../private-database/private-cluster.js';
import { prepareLogin } from './first-login.js';

/** How long requests that are under way get to finish. */
const CLOSING_MS = 2000;

/** What `start` was asked. */
export interface StartFlags {
  port: number;
  host: string;
  databaseUrl?: string;
  data?: string;
  behindProxy?: boolean;
  resetPassword?: boolean;
}

/** What `start` runs. */
export interface StartSetup {
  /** Where plugins are resolved from, and the data folder is by default. */
  baseFolder: string;
  plugins: readonly PluginSource[];
  services?: HostServices;
  /** Runs once the schema is ready, before any job does. It also gets the data folder. */
  prepare?: (platform: Platform, folder: string) => Promise<void>;
}

/** Under npm, one Ctrl-C arrives twice, so later signals are not taken as impatience. */
function stopRequested(): Promise<void> {
  return new Promise((done) => {
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => done());
  });
}

async function serveAdmin(
  platform: Platform,
  { host, port, behindProxy = false }: StartFlags,
): Promise<Server> {
  const app = createAdminApp(platform);
  app.proxy = behindProxy;
  app.maxIpsCount = 1;
  const handle = app.callback();
  const server = createServer((request, response) => void handle(request, response)).listen(port, host);
  try {
    await once(server, 'listening');
    return server;
  } catch (cause) {
    const message = `The admin cannot listen on ${host}, port ${port} (${messageOf(cause)}). Set PORT or HOST to another.`;
    throw new StoreJobsError('invalid_config', message, { cause });
  }
}

function addressOf(server: Server): string {
  const { address, family, port } = server.address() as AddressInfo;
  const host = family === 'IPv6' ? `[${address}]` : address;
  return `http://${['0.0.0.0', '::'].includes(address) ? 'localhost' : host}:${port}${DEFAULT_PATH}`;
}

async function close(server: Server): Promise<void> {
  await endsWithin(new Promise((closed) => server.close(closed)), CLOSING_MS);
  server.closeAllConnections();
}

async function stop(platform: Platform): Promise<void> {
  const { overran, failed } = await platform.stop();
  for (const name of overran) console.error(`The hosted service "${name}" did not stop in time.`);
  for (const name of failed) console.error(`The hosted service "${name}" failed to stop.`);
  if (overran.length + failed.length > 0) process.exitCode = 1;
}

/** Runs the admin, a web node and a job server in this process, until SIGINT or SIGTERM. */
export async function start(flags: StartFlags, setup: StartSetup): Promise<void> {
  const { baseFolder, plugins, services, prepare } = setup;
  const stopping = stopRequested();
  const folder = flags.data === undefined ? join(baseFolder, '.storejobs') : resolve(flags.data);
  const cluster = flags.databaseUrl === undefined ? await startPrivateCluster({ folder }) : undefined;
  let platform: Platform | undefined;
  let server: Server | undefined;
  try {
    platform = await createPlatform({
      database: flags.databaseUrl ?? cluster!.url,
      plugins,
      services,
      baseFolder,
    });
    server = await serveAdmin(platform, flags);
    await prepare?.(platform, folder);
    const login = await prepareLogin(platform, folder, { reset: flags.resetPassword ?? false });
    const hasStarted = await Promise.race([platform.start().then(() => true), stopping]);
    if (hasStarted)
      console.log(
        [
          '',
          'storejobs is running. Ctrl-C stops it.',
          '',
          `  Admin:     ${addressOf(server)}`,
          ...login,
          '',
        ].join('\n'),
      );
    await stopping;
  } finally {
    if (server) await close(server);
    if (platform) await stop(platform);
    await cluster?.stop();
  }
}
