import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import Koa from 'koa';
import { messageOf, StoreJobsError } from '../../platform/contract/errors.js';
import type { Platform } from '../../platform/host/platform.js';
import { endsWithin } from '../../platform/support/time.js';
import { createMonitoring } from '../monitoring.js';

/** How long requests that are under way get to finish. */
const CLOSING_MS = 2000;
/** Node's own five minutes would cut off a large upload on a slow line. Only a silent connection is cut that soon. */
const LONGEST_REQUEST_MS = 2 * 3_600_000;
const LONGEST_SILENCE_MS = 5 * 60_000;

/** What Koa reports when someone cancels an upload or a download, which is no fault. */
const HUNG_UP = ['ECONNRESET', 'EPIPE', 'ERR_STREAM_PREMATURE_CLOSE', 'HPE_INVALID_EOF_STATE'];

/** What to serve, and where. */
export interface WebOptions {
  host: string;
  port: number;
  behindProxy: boolean;
  metricsToken: string | undefined;
  /** Otherwise it serves only health and metrics. */
  withAdmin: boolean;
}

/** A listening server, and the URLs of what it serves. */
export interface WebServer {
  urls: { admin?: string; api?: string; health: string };
  close(): Promise<void>;
}

function originOf(server: Server): string {
  const { address, family, port } = server.address() as AddressInfo;
  const host = family === 'IPv6' ? `[${address}]` : address;
  return `http://${['0.0.0.0', '::'].includes(address) ? 'localhost' : host}:${port}`;
}

async function listen(app: Koa, { host, port, behindProxy }: WebOptions): Promise<Server> {
  app.proxy = behindProxy;
  app.maxIpsCount = 1;
  app.on('error', (error: NodeJS.ErrnoException) => {
    if (!HUNG_UP.includes(error.code ?? '')) app.onerror(error);
  });
  const handle = app.callback();
  const server = createServer(
    { requestTimeout: LONGEST_REQUEST_MS },
    (request, response) => void handle(request, response),
  );
  server.setTimeout(LONGEST_SILENCE_MS).listen(port, host);
  try {
    await once(server, 'listening');
    return server;
  } catch (cause) {
    const message = `storejobs cannot listen on ${host}, port ${port} (${messageOf(cause)}). Set PORT or HOST to another.`;
    throw new StoreJobsError('invalid_config', message, { cause });
  }
}

async function adminAndApi(platform: Platform) {
  const { createAdminApp, DEFAULT_PATH } = await import('../index.js');
  const { createApi, DEFAULT_API_PATH } = await import('../api/index.js');
  return {
    app: createAdminApp(platform).use(createApi(platform)),
    admin: DEFAULT_PATH,
    api: DEFAULT_API_PATH,
  };
}

/** Listens. The admin and the API are loaded only if they are to be served. */
export async function serve(platform: Platform, options: WebOptions): Promise<WebServer> {
  const monitoring = createMonitoring(platform, { metricsToken: options.metricsToken });
  const site = options.withAdmin ? await adminAndApi(platform) : undefined;
  const server = await listen((site?.app ?? new Koa()).use(monitoring), options);
  const origin = originOf(server);
  return {
    urls: {
      ...(site && { admin: origin + site.admin, api: origin + site.api }),
      health: `${origin}/health/ready`,
    },
    async close() {
      await endsWithin(new Promise((closed) => server.close(closed)), CLOSING_MS);
      server.closeAllConnections();
    },
  };
}
