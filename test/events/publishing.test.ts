import assert from 'node:assert/strict';
import knex from 'knex';
import { defineJob, inState, rejectsWith, times, usePlatforms } from '../support/platform.js';

const subscriber = (subscriptions, more = {}) => defineJob(undefined, { subscriptions, ...more });
const onOrders = (more = {}) => subscriber([{ topic: 'order.#' }], more);

async function counts(sql) {
  const [row] = await sql(`
    SELECT (SELECT count(*) FROM storejobs.events)::int AS events, (SELECT count(*) FROM storejobs.ready)::int AS jobs`);
  return row;
}

describe('publishing an event', () => {
  const open = usePlatforms();

  it('gives each subscriber one job, which sees the event and has its own retries', async () => {
    const receipt = defineJob(({ data, event }) => ({ data, event }), {
      name: 'Receipt',
      subscriptions: [{ topic: 'order.*.paid' }, { topic: 'order.#' }],
    });
    const ledger = defineJob(({ attempt }) => assert.equal(attempt, 2), {
      name: 'Ledger',
      subscriptions: [{ topic: '#.paid' }],
      retry: { delayMs: 0 },
    });
    const plugins = [receipt, ledger, subscriber([{ topic: 'cart.*' }])];
    const { events, jobs } = await open({ plugins, start: true, pollIntervalMs: 3_600_000 });
    const [data, headers] = [{ orderId: '1001', note: '"a"\n\0\x1e\ud800?' }, { source: 'web\0' }];

    const ids = await events.publish('order.eu.paid', data, { headers });
    const [first, second] = await Promise.all(ids.map((id) => inState(jobs, id, 'succeeded')));

    const event = { id: first.eventId, exchange: 'default', routingKey: 'order.eu.paid', headers };
    assert.deepEqual(first.result, { data, event });
    assert.deepEqual([ids.length, first.attempts, second.attempts, second.eventId], [2, 1, 2, event.id]);
    const { publishedAt, ...stored } = await events.get(event.id);
    assert.deepEqual(publishedAt, first.createdAt);
    assert.deepEqual(stored, {
      ...event,
      data,
      secretFields: [],
      jobs: [
        { id: ids[0], jobTypeId: receipt.jobTypeId, name: 'Receipt' },
        { id: ids[1], jobTypeId: ledger.jobTypeId, name: 'Ledger' },
      ],
    });
  });

  it('works from a job, in its store, and from the platform', async () => {
    const listener = defineJob(({ tenantId }) => tenantId, { subscriptions: [{ topic: 'done' }] });
    const job = defineJob(async ({ events, event }) => ({ event, ids: await events.publish('done') }));
    const { globex, platform } = await open({ plugins: [job, listener], start: true });

    const { result, eventId } = await inState(globex.jobs, await globex.jobs.schedule(job), 'succeeded');
    assert.deepEqual([result.event, eventId], [undefined, undefined]);
    assert.equal((await inState(globex.jobs, result.ids[0], 'succeeded')).result, 'globex');
    const [id] = await platform.system.events.publish('done');
    assert.equal((await inState(platform.system.jobs, id, 'succeeded')).result, '*');
  });

  it("commits and rolls back with the caller's transaction, on its connection alone", async () => {
    const { database, sql } = await open({ plugins: [onOrders(), onOrders()] });
    const host = knex({ client: 'pg', connection: database, pool: { min: 0, max: 1 } });
    try {
      const { events } = await open({ database: host });
      const rolledBack = host.transaction(async (transaction) => {
        await events.publish('order.paid', {}, { transaction });
        throw new Error('Card declined');
      });
      await assert.rejects(rolledBack, /Card declined/);
      await host.transaction(async (transaction) => {
        const options = { transaction, mandatory: true };
        await rejectsWith('unroutable', events.publish('cart.left', {}, options));
        await rejectsWith('unknown_exchange', events.publish('a', {}, { ...options, exchange: 'none' }));
        await events.publish('order.paid', {}, options);
        assert.deepEqual(await counts(sql), { events: 0, jobs: 0 });
      });
      assert.deepEqual(await counts(sql), { events: 1, jobs: 2 });
    } finally {
      await host.destroy();
    }
  });

  it('stores no delivery if one cannot be stored, and spares the events beside it', async () => {
    const { events, sql } = await open({ plugins: [onOrders(), onOrders()] });
    await sql("ALTER TABLE storejobs.ready ADD CHECK (type <> 2 OR data NOT LIKE '%poison%')");
    await Promise.all([
      events.publish('order.paid', { n: '1' }),
      assert.rejects(events.publish('order.paid', { n: 'poison' }), /check constraint/),
      assert.rejects(
        events.publish('order.paid', { n: 'poison' }, { idempotencyKey: 'k' }),
        /check constraint/,
      ),
      events.publish('order.paid', { n: '2' }),
    ]);
    assert.deepEqual(await counts(sql), { events: 2, jobs: 4 });
  });

  it('keeps an event that nothing matches, unless it is mandatory', async () => {
    const { events } = await open({ plugins: [onOrders()] });
    assert.deepEqual(await events.publish('cart.left'), []);
    await rejectsWith('unroutable', events.publish('cart.lost', {}, { mandatory: true }), /'cart.lost'/);
    assert.deepEqual(
      (await events.list()).map(({ routingKey, jobs }) => [routingKey, jobs]),
      [['cart.left', []]],
    );
  });

  it("makes a disabled plugin's job too, which is held until the plugin is enabled", async () => {
    const job = onOrders();
    const { events, jobs, plugins, globex } = await open({ plugins: [job], start: true });
    await plugins.disable(job);
    const options = { mandatory: true, idempotencyKey: 'paid-1' };
    const [id] = await events.publish('order', {}, options);
    assert.deepEqual(await events.publish('order', {}, options), [id]);
    await inState(globex.jobs, (await globex.events.publish('order'))[0], 'succeeded');
    assert.equal((await jobs.whyWaiting(id)).reason, 'disabled');

    await plugins.enable(job);
    await inState(jobs, id, 'succeeded');
    assert.deepEqual(await events.publish('order', {}, options), [id]);
  });

  it('shares statements between callers, and refuses bad calls one by one', async () => {
    const { events, jobs, platform, sql } = await open({ plugins: [onOrders()] });
    const refused = (code, args, message?) => rejectsWith(code, events.publish(...args), message);
    const [good] = await Promise.all([
      Promise.all(times(200, (n) => events.publish('order.paid', { n: `${n}` }))),
      rejectsWith('unknown_tenant', platform.forTenant('nowhere').events.publish('order.paid')),
      refused('unknown_exchange', ['order', {}, { exchange: 'biling' }], /'biling'/),
      refused('unroutable', ['cart', {}, { mandatory: true }]),
      refused('invalid_option', ['é'.repeat(128)], /255 bytes/),
      refused('invalid_option', ['order.paid\n']),
      refused('invalid_option', [undefined]),
      refused('invalid_option', ['order', {}, { header: {} }], /no option 'header'/),
      refused('invalid_option', ['order', {}, { mandatory: 'yes' }]),
      refused('invalid_option', ['order', {}, { idempotencyKey: '' }]),
      refused('invalid_option', ['order', {}, { transaction: {} }]),
      refused('invalid_data', ['order', { total: 5 }], /'total' must be a string/),
      refused('invalid_data', ['order', {}, { headers: { n: 5 } }], /headers/),
      refused('invalid_data', ['order', {}, { headers: { '': 'a' } }], /header/),
      refused('data_too_large', ['order', { text: 'x'.repeat(300_000) }]),
      refused('data_too_large', ['order', {}, { headers: { text: 'x'.repeat(9000) } }], /headers/),
    ]);
    for (const n of [0, 77, 199]) assert.deepEqual((await jobs.get(good[n][0])).data, { n: `${n}` });
    assert.deepEqual(
      await sql('SELECT count(*)::int, count(DISTINCT xmin::text)::int AS writes FROM storejobs.events'),
      [{ count: 200, writes: 1 }],
    );
  });

  it('fails only the job of a subscriber whose schema the data does not meet', async () => {
    const strict = defineJob(() => assert.fail('It must not run'), {
      name: 'Strict',
      subscriptions: [{ topic: 'order.#' }],
      dataSchema: { type: 'object', required: ['email'] },
    });
    const { events, jobs, database, platform } = await open({ plugins: [strict, onOrders()], start: true });
    const [bad, good] = await events.publish('order.paid', { orderId: '1' });
    await inState(jobs, good, 'succeeded');
    const { attempts, error, errors } = await inState(jobs, bad, 'failed');
    assert.deepEqual([attempts, errors[0].code], [1, 'invalid_data']);
    assert.match(error, /not valid for "Strict": "email" is required/);

    await platform.stop();
    const mended = { ...strict, dataSchema: undefined, execute() {} };
    const later = await open({ database, plugins: [mended], start: true });
    await later.jobs.retry(bad);
    await inState(later.jobs, bad, 'succeeded');
  });

  it("marks every subscriber's secret fields on the event and on each of its jobs", async () => {
    const [mailer, disabled] = [onOrders({ secretFields: ['token'] }), onOrders({ secretFields: ['card'] })];
    const { database, plugins } = await open({ plugins: [mailer, disabled, onOrders()] });
    await plugins.disable(disabled);
    const { events, jobs } = await open({ database });
    const [, , other] = await events.publish('order.paid', { token: 'abcd', card: '4111', pin: '1234' });
    assert.deepEqual((await jobs.get(other)).eventSecretFields, ['token', 'card']);

    await open({ database, plugins: [{ ...mailer, secretFields: ['pin'] }] });
    assert.deepEqual((await events.list())[0].secretFields, ['token', 'card', 'pin']);
  });

  it('goes through the schedule middleware, which can attach context or refuse', async () => {
    const calls = [];
    const schedule = (call, next) => {
      calls.push([call.tenantId, call.jobTypeId, call.event, call.data]);
      if (call.name === 'order.banned') throw new Error('Not allowed');
      call.context.traceId = 'abc';
      return next();
    };
    const traced = () => defineJob(({ context }) => context, { subscriptions: [{ topic: 'order.*' }] });
    const { events, jobs } = await open({
      plugins: [traced(), traced()],
      middleware: [{ schedule }],
      start: true,
    });

    const ids = await events.publish('order.paid', { n: '1' });
    const done = await Promise.all(ids.map((id) => inState(jobs, id, 'succeeded')));
    assert.deepEqual(
      done.map(({ result }) => result.traceId),
      ['abc', 'abc'],
    );
    const event = { exchange: 'default', routingKey: 'order.paid', headers: {} };
    assert.deepEqual(calls, [['acme', undefined, event, [{ n: '1' }]]]);
    await assert.rejects(events.publish('order.banned'), /Not allowed/);
    assert.equal((await events.list()).length, 1);
  });

  it('is finished by stop, if it was asked for before', async () => {
    const { events, platform, database } = await open({ plugins: [onOrders()] });
    const published = Promise.all(times(50, () => events.publish('order.paid')));
    await platform.stop();
    await published;
    assert.deepEqual(await counts((await open({ database })).sql), { events: 50, jobs: 50 });
    await rejectsWith('platform_stopped', events.publish('order.paid'));
  });
});

describe('reading events', () => {
  const open = usePlatforms();

  it('pages newest first', async () => {
    const { events } = await open();
    await Promise.all(times(5, (n) => events.publish(`e${n}`)));
    const first = await events.list({ limit: 2 });
    const rest = await events.list({ before: first.at(-1).id });
    assert.deepEqual(
      [...first, ...rest].map(({ routingKey }) => routingKey),
      ['e4', 'e3', 'e2', 'e1', 'e0'],
    );
    await rejectsWith('invalid_option', events.list({ limit: 201 }));
    await rejectsWith('invalid_option', events.list({ before: 'abc' }));
    for (const id of ['', '999', '1 OR 1=1', undefined]) assert.equal(await events.get(id), undefined);
  });

  it('finds none once their store has been removed', async () => {
    const { events, globex, platform, sql } = await open({ plugins: [onOrders()] });
    await Promise.all([events.publish('order', {}, { idempotencyKey: 'k' }), globex.events.publish('order')]);
    await platform.tenants.remove('acme');
    assert.deepEqual(await counts(sql), { events: 1, jobs: 1 });
  });
});
