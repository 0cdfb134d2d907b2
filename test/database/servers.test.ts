import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { TLSSocket } from 'node:tls';
import pg from 'pg';
import { migratedDatabase } from '../support/cluster.js';
import { rejectsWith, usePlatforms } from '../support/platform.js';
import { queryOnce } from '../support/postgres-tools.js';
import { selfSigned } from '../support/tls-proxy.js';
import { until } from '../support/until.js';

/** Puts TLS, as PostgreSQL begins it, in front of a test cluster. */
async function behindTls(url, certificate) {
  const { host, port } = new pg.Client(url);
  const server = createServer((socket) =>
    socket.once('data', () => {
      socket.write('S');
      const secure = new TLSSocket(socket, { isServer: true, ...certificate });
      pipeline(secure, connect(`${host}/.s.PGSQL.${port}`), secure, () => {});
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

describe("a provider's database", () => {
  const open = usePlatforms();
  let url;
  before(async () => (url = await migratedDatabase()));

  it('with a certificate of its own is refused with a way out that works', async () => {
    const certificate = selfSigned();
    const server = await behindTls(url, certificate);
    const folder = await mkdtemp(join(tmpdir(), 'storejobs-ca-'));
    try {
      const address = `postgres://postgres@localhost:${server.address().port}${new URL(url).pathname}`;
      const wayOut = /self.signed certificate.*sslmode=verify-full&sslrootcert=/;
      await rejectsWith('database_unavailable', open({ database: `${address}?sslmode=verify-full` }), wayOut);

      const file = join(folder, 'ca.pem');
      await writeFile(file, certificate.cert);
      const { platform } = await open({ database: `${address}?sslmode=verify-full&sslrootcert=${file}` });
      assert.deepEqual(await platform.readiness(), { ready: true });
    } finally {
      server.close();
      await rm(folder, { recursive: true });
    }
  });

  it('is not ready while it is read-only, and is again afterwards', async () => {
    const { platform } = await open({ database: url });
    const alter = `SET default_transaction_read_only = off; COMMIT; ALTER DATABASE ${new URL(url).pathname.slice(1)}`;
    await queryOnce(url, `${alter} SET default_transaction_read_only = on`);
    await queryOnce(
      url,
      `SELECT pg_terminate_backend(pid, 1000) FROM pg_stat_activity
       WHERE datname = current_database() AND pid <> pg_backend_pid()`,
    );
    await until(() => platform.tenants.list().catch(() => false));
    assert.deepEqual(await platform.readiness(), { ready: false, reason: 'database_unavailable' });

    await queryOnce(url, `${alter} RESET default_transaction_read_only`);
    await until(async () => (await platform.readiness()).ready);
  });
});
