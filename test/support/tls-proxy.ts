import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A certificate for localhost, and its key. */
export function selfSigned() {
  const folder = mkdtempSync(join(tmpdir(), 'storejobs-tls-'));
  const command =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout key -out cert';
  try {
    execFileSync('openssl', command.split(' '), { cwd: folder, stdio: 'pipe' });
    return { key: readFileSync(join(folder, 'key')), cert: readFileSync(join(folder, 'cert')) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** A reverse proxy on loopback that ends TLS, and passes requests to these addresses in turn. */
export async function tlsProxy(urls: string[]) {
  let requests = 0;
  const server = createServer(selfSigned(), (incoming, outgoing) => {
    const { host, origin } = new URL(urls[requests++ % urls.length]);
    const headers = {
      ...incoming.headers,
      host,
      'x-forwarded-proto': 'https',
      'x-forwarded-host': incoming.headers.host,
      'x-forwarded-for': incoming.socket.remoteAddress,
    };
    const passed = request(
      origin + incoming.url,
      { method: incoming.method, headers, agent: false },
      (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(passed.on('error', () => outgoing.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}${new URL(urls[0]).pathname}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
