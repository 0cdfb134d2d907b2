import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { gzipSync } from 'node:zlib';
import { bodyParser } from '@koa/bodyparser';
import { Validator } from '@seriousme/openapi-schema-validator';
import fc from 'fast-check';
import mount from 'koa-mount';
import { createApi } from '../../../admin/api/index.js';
import { LONGEST_LINE, Turns } from '../../../platform/support/turns.js';
import { gate, rejectsWith, times } from '../../support/platform.js';
import { startProxy } from '../../support/proxy.js';
import { answers, aReceipt, receipt, refuses, sweep, useApi } from './support.js';

const JSON_TYPE = { 'Content-Type': 'application/json' };
const sendBytes = (store, bytes, headers = {}) =>
  store.post('/jobs', bytes, { ...JSON_TYPE, ...headers }).serialize((same) => same);

describe('the HTTP API', () => {
  const serve = useApi();

  it('serves a valid OpenAPI document, with its limits, to anyone', async () => {
    const { http } = await serve({ api: { maxBatchSize: 7 } });
    const document = await answers(200, http.get('/api/v1/openapi.json'));
    assert.deepEqual(await new Validator().validate(document), { valid: true });
    assert.deepEqual(document.servers, [{ url: '/api/v1' }]);
    assert.equal(document.components.schemas.NewJobs.properties.items.maxItems, 7);
    assert.match(document.info.description, /1048576 bytes and 7 jobs.*1000 requests in 1 s/);
  });

  it('answers an unknown route or method with a problem', async () => {
    const { store } = await serve();
    for (const path of ['', '/', '/job', '/jobs/1/stop'])
      await refuses(404, 'unknown_route', store.get(path));
    const { headers } = await refuses(405, 'method_not_allowed', store.delete('/jobs/1'));
    assert.equal(headers.allow, 'HEAD, GET');
    await refuses(405, 'method_not_allowed', store.get('/events'), /takes POST/);
    await answers(200, store.get('/jobs/'));
  });

  it('reads JSON with a byte-order mark or gzip, and refuses what it would have to guess at', async () => {
    const { store } = await serve();
    const json = JSON.stringify(aReceipt({ data: { orderId: 'Müller' } }));
    await refuses(400, 'malformed_body', sendBytes(store, json.slice(0, -1)), /position/);
    await refuses(400, 'malformed_body', sendBytes(store, Buffer.from(json, 'latin1')), /UTF-8/);
    await refuses(400, 'malformed_body', sendBytes(store, json, { 'Content-Encoding': 'gzip' }));
    await refuses(415, 'unsupported_media_type', sendBytes(store, json, { 'Content-Encoding': 'rar' }));
    await refuses(
      415,
      'unsupported_media_type',
      store.post('/jobs', json),
      /Content-Type: application\/json/,
    );
    assert.deepEqual(await store.jobIds(), []);

    await answers(
      201,
      sendBytes(store, `\ufeff${json}\r\n`, { 'Content-Type': 'Application/JSON; charset=UTF-8' }),
    );
    await answers(201, sendBytes(store, gzipSync(json), { 'Content-Encoding': 'gzip' }));
    const { jobs } = await answers(200, store.get('/jobs'));
    assert.deepEqual(
      jobs.map((job) => job.data.orderId),
      ['Müller', 'Müller'],
    );
  });

  it('stores any text as it was sent, and never fails on any value of any field', async () => {
    const { store } = await serve();
    const data = JSON.parse('{"orderId":"\\u0000\\ud800\\n\\u001e\'\\"","__proto__":"x"}');
    const { id } = await answers(
      201,
      store.post('/jobs', aReceipt({ data }), { 'Idempotency-Key': `{'a",\\}` }),
    );
    assert.deepEqual(
      Object.entries((await answers(200, store.get(`/jobs/${id}`))).data),
      Object.entries(data),
    );

    const odd = fc.oneof(
      fc.jsonValue({ maxDepth: 1 }),
      fc.constantFrom('\0', '\ud800', '', 1e30, -1, '9'.repeat(20)),
    );
    const fieldsOf = (method, path, body, names) =>
      names.split(' ').map((name) => ({ method, path, body, name }));
    const fields = fc.constantFrom(
      ...fieldsOf('post', '/jobs', aReceipt(), 'jobTypeId data runAt delayMs key orderKey after afterBatch'),
      ...fieldsOf('post', '/events', { routingKey: 'a' }, 'routingKey exchange headers'),
      ...fieldsOf('post', `/schedules/${sweep.jobTypeId}/pause`, {}, 'until ifRevision'),
      ...fieldsOf('get', '/jobs', undefined, 'state search from batchId limit cursor constructor'),
    );
    const neverFails = fc.asyncProperty(fields, odd, async ({ method, path, body, name }, value) => {
      const query = body ? '' : `?${new URLSearchParams({ [name]: value })}`;
      const { status, text } = await store[method](path + query, body && { ...body, [name]: value });
      assert.ok(status < 500, text);
    });
    await fc.assert(neverFails, { seed: 1, numRuns: 200 });
  });

  it('refuses a body or a batch past its limit', async () => {
    const { store, port } = await serve({ api: { maxBodyBytes: 1000, maxBatchSize: 2 } });
    const json = JSON.stringify(aReceipt());
    await answers(201, sendBytes(store, json.padEnd(1000)));
    await refuses(413, 'body_too_large', sendBytes(store, json.padEnd(1001)), /1000 bytes/);
    await refuses(
      413,
      'body_too_large',
      sendBytes(store, gzipSync(json.padEnd(1e5)), { 'Content-Encoding': 'gzip' }),
    );
    const bulk = (count) => ({ jobTypeId: receipt.jobTypeId, items: times(count, () => ({ orderId: '1' })) });
    await answers(201, store.post('/jobs/bulk', bulk(2)));
    await refuses(413, 'batch_too_large', store.post('/jobs/bulk', bulk(3)), /at most 2/);

    for (const length of [{ 'Content-Length': 2 ** 32 + 5 }, { 'Transfer-Encoding': 'chunked' }]) {
      const headers = { Authorization: `Bearer ${store.secret}`, ...JSON_TYPE, ...length };
      const unfinished = request({ host: '127.0.0.1', port, path: '/api/v1/jobs', method: 'POST', headers });
      unfinished.write(json.padEnd(2000));
      assert.equal((await once(unfinished, 'response'))[0].statusCode, 413);
      unfinished.destroy();
    }
    assert.equal((await store.jobIds()).length, 3);
  });

  it("limits each store's rate, over all its tokens", async () => {
    const { store, other, tokens, client } = await serve({
      api: { rateLimit: { requests: 3, seconds: 3600 } },
    });
    const all = await Promise.all(times(5, () => store.post('/jobs', aReceipt())));
    assert.deepEqual(all.map(({ status }) => status).sort(), [201, 201, 201, 429, 429]);
    const { secret } = await tokens.create({ tenantId: store.tenantId, name: 'Another' });
    const { headers } = await refuses(
      429,
      'rate_limited',
      client(secret).get('/jobs'),
      /3 requests in 3600 s/,
    );
    assert.ok(headers['retry-after'] > 3500 && headers['retry-after'] <= 3600);
    await answers(201, other.post('/jobs', aReceipt()));
  });

  it("refuses new jobs while the store's backlog is full, but still answers a repeat", async () => {
    const { store } = await serve({ maxBacklog: 1 });
    const post = (key) => store.post('/jobs', aReceipt(), { 'Idempotency-Key': key });
    const first = await answers(201, post('a'));
    assert.equal((await refuses(429, 'backlog_full', post('b'))).headers['retry-after'], '10');
    await refuses(429, 'backlog_full', store.post('/events', { routingKey: 'order.web.paid' }));
    assert.deepEqual(await answers(201, post('a')), first);
  });

  it("lets one store's requests wait in a line of limited length, while another's go ahead", async () => {
    const turns = new Turns();
    const { opened, open } = gate();
    const order = [];
    const failing = assert.rejects(turns.take('a', () => opened.then(() => Promise.reject(new Error('No')))));
    const line = times(LONGEST_LINE - 1, (n) => turns.take('a', async () => order.push(n)));
    await rejectsWith(
      'rate_limited',
      turns.take('a', async () => {}),
    );
    await turns.take('b', async () => order.push('b'));
    open();
    await Promise.all([failing, ...line]);
    assert.deepEqual(order, ['b', ...line.keys()]);
  });

  it('says that the database is unavailable, and keeps the details of failures for the log', async () => {
    const proxy = await startProxy((await serve()).database);
    const middleware = [{ schedule: () => Promise.reject(new Error('A private detail')) }];
    const { store, logger, platform } = await serve({ database: proxy.url, middleware });
    const failed = await refuses(500, 'internal_error', store.post('/jobs', aReceipt()));
    await proxy.close();
    const down = await refuses(503, 'database_unavailable', store.get('/jobs'));
    assert.equal(down.headers['retry-after'], '5');
    assert.doesNotMatch(failed.text + down.text, /private|127\.0/);
    assert.equal(logger.lines.find((line) => line.level === 'error').err.message, 'A private detail');
    await platform.stop();
    await refuses(503, 'platform_stopped', store.get('/jobs'));
  });

  const hostPage = (ctx) => void (ctx.body = { host: ctx.request.body ?? null });
  for (const [where, base, path, compose] of [
    ["before the host's body parser", '/jobs-api', '/jobs-api/', (api) => [api, bodyParser(), hostPage]],
    ["after the host's body parser", '/a/b', '/a/b', (api) => [bodyParser(), api, hostPage]],
    ['under koa-mount', '/shop/api', '/', (api) => [bodyParser(), mount('/shop/api', api), hostPage]],
  ]) {
    it(`works ${where}, and leaves other paths to the host`, async () => {
      const { store, http } = await serve({ base, compose, api: { path, maxBodyBytes: 200 } });
      const { headers, body } = await store.post('/jobs', aReceipt()).expect(201);
      assert.equal(headers.location, `${base}/jobs/${body.id}`);
      assert.deepEqual(await answers(200, store.post(`/jobs/${body.id}/cancel`)), {
        ...body,
        state: 'cancelled',
        stopRequested: false,
        undoing: null,
      });
      const large = gzipSync(JSON.stringify(aReceipt({ key: 'x'.repeat(200) })));
      await refuses(413, 'body_too_large', sendBytes(store, large, { 'Content-Encoding': 'gzip' }));
      await refuses(415, 'unsupported_media_type', store.post('/jobs', `jobTypeId=${sweep.jobTypeId}`));
      assert.deepEqual((await answers(200, http.get(`${base}/openapi.json?v=1`))).servers, [{ url: base }]);
      await http
        .post(`${base}x/jobs`)
        .send({ a: 1 })
        .expect(200, { host: { a: 1 } });
    });
  }

  it('refuses options that are not as documented', async () => {
    const { platform } = await serve();
    const wrong = [
      { path: 'api' },
      { maxBodyBytes: '1mb' },
      { rateLimit: 100 },
      { rateLimit: { requests: 1 } },
      { pth: '/' },
    ];
    for (const options of wrong)
      assert.throws(() => createApi(platform, options), { code: 'invalid_config' });
  });
});
