import assert from 'node:assert/strict';
import fc from 'fast-check';
import { fingerprintOf } from '../../../admin/api/idempotency.js';
import { times } from '../../support/platform.js';
import { startProxy } from '../../support/proxy.js';
import { answers, aReceipt, receipt, refuses, sweep, useApi } from './support.js';

const key = (value) => ({ 'Idempotency-Key': value });
const BULK = { jobTypeId: receipt.jobTypeId, items: [{ orderId: '1' }, { orderId: '2' }] };
const EVENT = { routingKey: 'order.web.paid', data: { orderId: '1' } };
const MAKERS = [
  ['/jobs', aReceipt()],
  ['/jobs', aReceipt({ orderKey: 'o' })],
  ['/jobs', aReceipt({ key: 'k' })],
  ['/jobs/bulk', BULK],
  ['/events', EVENT],
  [`/schedules/${sweep.jobTypeId}/trigger`, {}],
];
const idsIn = (bodies) => bodies.flatMap(({ started: _started, ...ids }) => Object.values(ids).flat()).sort();

describe('an idempotency key', () => {
  const serve = useApi();

  it('gives a repeat the first answer, however its JSON is laid out, and with any token of the store', async () => {
    const { store, other, tokens, client } = await serve();
    const first = await store.post('/jobs', aReceipt(), key('a')).expect(201);
    const { secret } = await tokens.create({ tenantId: store.tenantId, name: 'Next' });
    const text = JSON.stringify(
      { data: { orderId: '1001' }, key: null, jobTypeId: receipt.jobTypeId },
      null,
      2,
    );
    const repeat = await client(secret).post('/jobs', text, {
      ...key('"a"'),
      'Content-Type': 'application/json',
    });
    assert.deepEqual(
      [repeat.status, repeat.text, repeat.headers.location],
      [201, first.text, first.headers.location],
    );
    assert.deepEqual(
      [first, repeat].map(({ headers }) => headers['idempotent-replayed']),
      [undefined, 'true'],
    );
    assert.deepEqual(await store.jobIds(), [first.body.id]);
    assert.notEqual((await answers(201, other.post('/jobs', aReceipt(), key('a')))).id, first.body.id);
  });

  it('is refused for any other request, but not used up by a refusal', async () => {
    const { store } = await serve();
    await refuses(422, 'invalid_data', store.post('/jobs', aReceipt({ data: {} }), key('a')));
    const made = [await answers(201, store.post('/jobs', aReceipt(), key('a')))];
    made.push(await answers(201, store.post('/events', EVENT, key('b'))));
    for (const used of ['a', 'b']) {
      const reused = (path, body?) =>
        refuses(422, 'idempotency_key_reused', store.post(path, body, key(used)));
      await reused('/jobs', aReceipt({ priority: 1 }));
      await reused('/events', { ...EVENT, data: {} });
      await reused(`/jobs/${made[0].id}/cancel`);
    }
    for (const bad of ['', 'x'.repeat(256), 'é']) {
      await refuses(422, 'invalid_request', store.post('/jobs', aReceipt(), key(bad)), /Idempotency-Key/);
    }
    assert.deepEqual(await store.jobIds(), idsIn(made));
  });

  it('keeps a repeated retry, and a repeated request for a deleted job, from doing anything', async () => {
    const { store } = await serve();
    const { id } = await answers(201, store.post('/jobs', aReceipt(), key('make')));
    for (const _ of [1, 2]) {
      await store.jobs.cancel(id);
      assert.deepEqual(await answers(200, store.post(`/jobs/${id}/retry`, {}, key('retry'))), {
        id,
        state: 'enqueued',
        stopRequested: false,
        undoing: null,
      });
    }
    assert.deepEqual([(await store.jobs.get(id)).state, (await store.audit()).length], ['cancelled', 1]);
    await store.jobs.delete(id);
    assert.deepEqual(await answers(201, store.post('/jobs', aReceipt(), key('make'))), { id });
    assert.deepEqual(await store.jobIds(), []);
  });

  it('makes one change of repeats that reach two nodes at once', async () => {
    const [{ store }, second] = [await serve(), await serve({ maxConnections: 1 })];
    const clients = [store, second.client(store.secret)];
    const bodies = await Promise.all(
      [...MAKERS, ...times(20, () => MAKERS[0])].map(async ([path, body], n) => {
        const all = await Promise.all(times(4, (m) => clients[m % 2].post(path, body, key(`${n}`))));
        assert.ok(all[0].ok, all[0].text);
        assert.equal(new Set(all.map(({ status, text }) => status + text)).size, 1);
        assert.equal(all.filter(({ headers }) => !headers['idempotent-replayed']).length, 1);
        return all[0].body;
      }),
    );
    assert.deepEqual(await store.jobIds(), idsIn(bodies));
  });

  it('lets one of two different requests through when they reach two nodes at once', async () => {
    const [{ store }, second] = [await serve(), await serve()];
    const clients = [store, second.client(store.secret)];
    const winners = await Promise.all(
      times(10, async (n) => {
        const [path, body] = n % 2 ? ['/jobs', aReceipt()] : ['/events', EVENT];
        const both = await Promise.all(
          clients.map((each, m) => each.post(path, { ...body, data: { orderId: `${m}` } }, key(`${n}`))),
        );
        assert.deepEqual(both.map(({ status }) => status).sort(), [201, 422]);
        return both.find(({ ok }) => ok).body;
      }),
    );
    assert.deepEqual(await store.jobIds(), idsIn(winners));
  });

  for (const [moment, text, lose] of [
    ['before the key is stored', 'store_answers', 'request'],
    ['before the commit', 'COMMIT', 'request'],
    ['after the commit', 'COMMIT', 'answer'],
  ]) {
    it(`makes one change when a node loses the database ${moment}, and another gets the repeat`, async () => {
      const { store, database } = await serve();
      const proxy = await startProxy(database);
      try {
        const failing = (await serve({ database: proxy.url })).client(store.secret);
        const bodies = [];
        for (const [n, [path, body]] of MAKERS.entries()) {
          void proxy.cutAt(text, lose);
          await refuses(
            503,
            'database_unavailable',
            failing.post(path, body, key(`${n}`)),
            /same Idempotency-Key/,
          );
          const repeat = await store.post(path, body, key(`${n}`));
          assert.equal(repeat.headers['idempotent-replayed'], lose === 'answer' ? 'true' : undefined);
          bodies.push(repeat.body);
        }
        assert.deepEqual(await store.jobIds(), idsIn(bodies));
        assert.equal((await store.audit()).length, 1);
      } finally {
        await proxy.close();
      }
    });
  }

  it("holds up no other store while it waits for a job's key that the host's transaction has", async () => {
    const { platform, store, other } = await serve();
    const { id, waiting } = await platform.knex.transaction(async (transaction) => {
      const id = await store.jobs.schedule(receipt, { orderId: '1' }, { key: 'k', transaction });
      const waiting = answers(201, store.post('/jobs', aReceipt({ key: 'k' }), key('a')));
      await answers(201, other.post('/jobs', aReceipt({ key: 'k' }), key('a')));
      await answers(201, store.post('/jobs', aReceipt(), key('b')));
      return { id, waiting };
    });
    assert.deepEqual(await waiting, { id });
  });

  it("takes jobs through the host's middleware once", async () => {
    let calls = 0;
    const schedule = ({ context }, next) => ((context.trace = `${++calls}`), next());
    const { store } = await serve({ middleware: [{ schedule }] });
    for (const _ of [1, 2]) await answers(201, store.post('/jobs', aReceipt(), key('a')));
    assert.equal(calls, 1);
  });

  it("tells requests apart by their values, not by their fields' order", () => {
    const data = fc.dictionary(fc.string({ unit: 'binary' }), fc.string({ unit: 'binary' }));
    const print = (entries) => fingerprintOf('scheduleJob', '', { data: Object.fromEntries(entries) });
    fc.assert(
      fc.property(data, fc.string(), (fields, name) => {
        const entries = Object.entries(fields);
        assert.equal(print(entries), print(entries.toReversed()));
        assert.notEqual(print([...entries, [name, '\ud800']]), print([...entries, [name, '\ud801']]));
      }),
      { seed: 1 },
    );
  });
});
