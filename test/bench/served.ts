import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import Koa from 'koa';

const built = (path) => new URL(`../../dist/${path}.js`, import.meta.url);

/** The built command line. */
export const BIN = fileURLToPath(built('admin/cli/bin'));

/** Serves the API and the admin on loopback. `headers`, as JSON, has an operator's token for `store-0`. */
export async function serve(platform) {
  const modules = ['admin/api/index', 'admin/index', 'admin/access/api-tokens', 'platform/host/platform'];
  const [{ createApi }, { createAdmin }, { ApiTokens }, { CORE }] = await Promise.all(
    modules.map((path) => import(built(path).href)),
  );
  const token = { tenantId: 'store-0', name: 'Benchmark', reach: 'operator' };
  const { secret } = await new ApiTokens(platform[CORE].database).create(token);
  const admin = createAdmin(platform, { authorize: () => ({ role: 'operator', name: 'Benchmark' }) });
  const server = new Koa().use(createApi(platform)).use(admin).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const headers = JSON.stringify({ Authorization: `Bearer ${secret}` });
  return { origin: `http://127.0.0.1:${server.address().port}`, headers };
}
