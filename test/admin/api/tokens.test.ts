import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { rejectsWith } from '../../support/platform.js';
import { until } from '../../support/until.js';
import { answers, aReceipt, refuses, useApi } from './support.js';

describe('an API token', () => {
  const serve = useApi();

  it('is needed for every operation, and one that only reads changes nothing', async () => {
    const { http, store, tokens, client } = await serve();
    const reader = await tokens.create({ tenantId: store.tenantId, name: 'Dashboard', readOnly: true });
    const { paths } = await answers(200, http.get('/api/v1/openapi.json'));
    for (const [template, methods] of Object.entries(paths)) {
      for (const method of Object.keys(methods)) {
        const call = (secret) => client(secret)[method](template.replace('{id}', '999999999'));
        const { headers } = await refuses(401, 'unauthorized', call(undefined), /Bearer TOKEN/);
        assert.equal(headers['www-authenticate'], 'Bearer');
        await refuses(401, 'unauthorized', call(`sj_${'0'.repeat(48)}`), /not valid/);
        if (method === 'get' && template.startsWith('/erasures'))
          await refuses(403, 'forbidden', call(reader.secret));
        else if (method === 'get') await call(reader.secret).expect(template.includes('{id}') ? 404 : 200);
        else await refuses(403, 'read_only_token', call(reader.secret));
      }
    }
  });

  it('is stored only as a hash, and listed with its last use', async () => {
    const { store, tokens, sql } = await serve();
    assert.deepEqual(await tokens.list(store.tenantId), [store.token]);
    await answers(200, store.get('/jobs', undefined, { Authorization: `bearer  ${store.secret}` }));
    const [{ lastUsedAt, ending }] = await tokens.list(store.tenantId);
    assert.ok(lastUsedAt >= store.token.createdAt && store.secret.endsWith(ending));
    assert.ok(
      !JSON.stringify(await sql('SELECT * FROM storejobs.api_tokens')).includes(store.secret.slice(3, 20)),
    );
    await rejectsWith('invalid_option', tokens.create({ tenantId: store.tenantId, name: ' ' }));
    await rejectsWith('unknown_tenant', tokens.create({ tenantId: 'nobody', name: 'A' }));
    await rejectsWith('unknown_tenant', tokens.create({ tenantId: '*', name: 'A' }));
  });

  it('stops working at once when another node revokes it', async () => {
    const [{ store, other }, { tokens }] = [await serve(), await serve()];
    assert.equal(await tokens.revoke(other.tenantId, store.token.id), undefined);
    await answers(200, store.get('/jobs'));
    assert.equal((await tokens.revoke(store.tenantId, store.token.id)).name, 'Warehouse');
    await refuses(401, 'unauthorized', store.get('/jobs'));
    await answers(200, other.get('/jobs'));
  });

  it('stops working also for an upload that began before it was revoked', async () => {
    const { store, tokens, port, sql } = await serve();
    const headers = { Authorization: `Bearer ${store.secret}`, 'Content-Type': 'application/json' };
    const upload = request({ host: '127.0.0.1', port, path: '/api/v1/jobs', method: 'POST', headers });
    const answered = once(upload, 'response');
    upload.write(' ');
    await until(async () => (await tokens.list(store.tenantId))[0].lastUsedAt);
    await tokens.revoke(store.tenantId, store.token.id);
    upload.end(JSON.stringify(aReceipt({ data: { orderId: 'too late' } })));
    assert.equal((await answered)[0].resume().statusCode, 401);
    assert.deepEqual(await sql("SELECT id FROM storejobs.ready WHERE data LIKE '%too late%'"), []);
  });

  it('dies with its store, as do its idempotency keys, even if the id is used again', async () => {
    const { platform, store, addStore, tokens } = await serve();
    const key = { 'Idempotency-Key': 'one' };
    const before = await answers(201, store.post('/jobs', aReceipt(), key));
    await platform.tenants.remove(store.tenantId);
    await refuses(401, 'unauthorized', store.get('/jobs'));
    const again = await addStore(store.tenantId);
    await refuses(401, 'unauthorized', store.get('/jobs'));
    assert.deepEqual(await tokens.list(store.tenantId), [again.token]);
    assert.notEqual((await answers(201, again.post('/jobs', aReceipt(), key))).id, before.id);
  });
});
