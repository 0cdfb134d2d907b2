import assert from 'node:assert/strict';
import { answers, refuses, useApi } from './support.js';

describe('the HTTP API, for events,', () => {
  const serve = useApi();

  it("makes a job for each subscriber, in the token's store only", async () => {
    const { store, other } = await serve();
    const publish = async (body) => (await answers(201, store.post('/events', body))).jobIds;
    const paid = await publish({ routingKey: 'order.web.paid', data: { orderId: '1' } });
    const filed = await publish({ routingKey: '', exchange: 'files', headers: { format: 'csv' } });
    assert.deepEqual([paid.length, filed.length, await publish({ routingKey: 'cart.left' })], [2, 1, []]);
    const job = await answers(200, store.get(`/jobs/${paid[0]}`));
    assert.deepEqual(job.data, { orderId: '1' });
    assert.equal((await store.events.get(job.eventId)).routingKey, 'order.web.paid');
    assert.deepEqual([await store.jobIds(), await other.jobIds()], [[...paid, ...filed].sort(), []]);
  });

  it("masks one subscriber's secrets in the others' jobs too", async () => {
    const { store } = await serve();
    const event = { routingKey: 'order.web.paid', data: { orderId: '1', apiKey: 'hush-hush' } };
    for (const id of (await answers(201, store.post('/events', event))).jobIds) {
      assert.equal((await answers(200, store.get(`/jobs/${id}`))).data.apiKey, '••••');
    }
    assert.doesNotMatch((await store.get('/jobs').expect(200)).text, /hush/);
    assert.deepEqual((await answers(200, store.get('/jobs?search=hush'))).jobs, []);
  });

  it('refuses what cannot be routed', async () => {
    const { store, tokens, client } = await serve();
    const own = client(
      (await tokens.create({ tenantId: store.token.tenantId, name: 'Own', reach: 'operator' })).secret,
    );
    await refuses(422, 'unroutable', own.post('/events', { routingKey: 'cart.left', mandatory: true }));
    await refuses(422, 'unknown_exchange', store.post('/events', { routingKey: 'a', exchange: 'flies' }));
    await refuses(422, 'invalid_option', store.post('/events', { routingKey: 'é'.repeat(128) }), /255 bytes/);
    assert.deepEqual(await store.events.list(), []);
  });
});
