import assert from 'node:assert/strict';
import fc from 'fast-check';
import { covers, matchesAny } from '../../../platform/events/key-patterns.js';
import { checkSettings } from '../../../platform/host/settings.js';
import { ACME_ADMIN, OPERATOR, visitAs } from '../../support/admin.js';
import { defineJob, usePlatforms } from '../../support/platform.js';
import { useTokens } from './support.js';

const stock = defineJob(undefined, {
  name: 'Sync stock',
  merchantsMay: ['see', 'run'],
  subscriptions: [{ topic: '#' }, { exchange: 'files', fanout: true }],
});
const report = defineJob(undefined, { name: 'Send report', merchantsMay: ['see', 'run'] });
const refund = defineJob(undefined, { name: 'Refund order', merchantsMay: [] });
const plugins = [stock, report, refund];

const secretOn = (page) => /class="secret"[^>]*>([^<]+)/.exec(page.text)[1];

describe("a token's scopes", () => {
  const open = usePlatforms();
  const serve = useTokens();

  it("let it publish only what they and, for a merchant, the host's list allow", async () => {
    const { platform, database } = await open({ plugins, merchantsMayPublish: ['cart.*', 'csv@files'] });
    const events = [
      ['cart.changed'],
      ['cart.left'],
      ['order.paid'],
      ['csv', 'files'],
      ['cart.changed', 'files'],
    ];
    async function allowed(on, details) {
      const api = await (await serve(on)).withToken(details);
      const answers = await Promise.all(
        events.map(([routingKey, exchange]) => api.post('/events', { routingKey, exchange })),
      );
      for (const { status, body } of answers) assert.ok(status === 201 || body.code === 'forbidden');
      return [
        answers.map(({ status }) => Number(status === 201)).join(''),
        (await api.get('/token')).body.routingKeys,
      ];
    }
    assert.deepEqual(await allowed(platform, {}), ['11010', ['cart.*', 'csv@files']]);
    assert.deepEqual(await allowed(platform, { routingKeys: ['cart.left', 'order.paid'] }), [
      '01000',
      ['cart.left'],
    ]);
    assert.deepEqual(await allowed(platform, { routingKeys: [] }), ['00000', []]);
    assert.deepEqual(await allowed(platform, { reach: 'operator' }), ['11111', null]);
    assert.deepEqual(await allowed(platform, { reach: 'operator', routingKeys: ['order.#'] }), [
      '00100',
      ['order.#'],
    ]);
    assert.deepEqual(await allowed((await open({ database })).platform, {}), ['00000', []]);
  });

  it('are chosen on the page, where nobody grants more than they have', async () => {
    const { platform, sql } = await open({ plugins, merchantsMayPublish: ['cart.*'] });
    const [owner, operator] = [visitAs(platform, ACME_ADMIN), visitAs(platform, OPERATOR)];
    const create = (visitor, fields) => visitor.post('/stores/acme/tokens', { name: 'Warehouse', ...fields });
    const hiddenType = { types: 'only', jobTypes: refund.jobTypeId };
    for (const [visitor, fields, status, words] of [
      [owner, { reach: 'operator' }, 403, /You cannot do that/],
      [owner, hiddenType, 422, /The store cannot use “[0-9a-f-]{36}”/],
      [operator, { ...hiddenType, reach: 'merchant' }, 422, /The store cannot use “Refund order”/],
      [
        owner,
        { keys: 'only', routingKeys: 'cart.left, cart.#' },
        422,
        /does not let stores publish “cart.#”/,
      ],
      [owner, { keys: 'only', routingKeys: 'cart*' }, 422, /“cart\*” is not a routing key/],
      [owner, { expires: '2020-01-01' }, 422, /Choose today or a later day/],
      [owner, { expires: 'soon' }, 422, /date/],
    ]) {
      const page = await create(visitor, fields);
      assert.equal(page.status, status, JSON.stringify(fields));
      assert.match(page.says, words);
    }
    assert.deepEqual(await sql('SELECT FROM storejobs.api_tokens'), []);

    const scopes = {
      types: 'only',
      jobTypes: stock.jobTypeId,
      keys: 'only',
      routingKeys: 'cart.left，cart.new',
    };
    const page = await create(owner, { ...scopes, expires: '2099-03-09' });
    assert.match(page.says, /Job types: Sync stock Events: cart.left and cart.new/);
    const api = (await serve(platform)).withSecret(secretOn(page));
    assert.deepEqual((await api.get('/token')).body, {
      name: 'Warehouse',
      tenantId: 'acme',
      readOnly: false,
      reach: 'merchant',
      jobTypeIds: [stock.jobTypeId],
      routingKeys: ['cart.left', 'cart.new'],
      expiresAt: '2099-03-09T21:00:00.000Z',
    });
    const { jobTypes } = (await api.get('/job-types')).body;
    assert.deepEqual(
      jobTypes.map(({ name, rights }) => [name, rights]),
      [['Sync stock', ['see', 'run']]],
    );

    await sql(`UPDATE storejobs.api_tokens SET expires_at = '2020-01-01Z'`);
    assert.match((await api.get('/token').expect(401)).body.detail, /expired at 2020-01-01T00:00/);
    assert.match((await owner.get('/stores/acme/tokens')).says, /Warehouse Expired/);

    const made = await create(operator, { name: 'Billing', ...hiddenType });
    const billing = (await serve(platform)).withSecret(secretOn(made));
    const [{ id }] = await sql(`SELECT id FROM storejobs.api_tokens WHERE name = 'Billing'`);
    const list = await owner.get('/stores/acme/tokens');
    assert.match(list.says, /Billing The platform’s/);
    assert.doesNotMatch(list.text, new RegExp(`Refund|tokens/${id}/revoke`));
    assert.equal((await owner.post(`/stores/acme/tokens/${id}/revoke`, { confirmed: 'yes' })).status, 403);
    await billing.post('/jobs', { jobTypeId: refund.jobTypeId }).expect(201);
    await operator.post(`/stores/acme/tokens/${id}/revoke`, { confirmed: 'yes' });
    await billing.get('/token').expect(401);
  });

  it("take from the host's list only patterns that it covers", () => {
    const words = (...choices) =>
      fc.array(fc.constantFrom(...choices), { maxLength: 4 }).map((all) => all.join('.'));
    const pattern = words('a', 'b', '*', '#');
    const property = fc.property(pattern, pattern, words('a', 'b'), (wide, narrow, key) => {
      assert.ok(covers(wide, wide) && covers('#', narrow) && !covers('#@files', narrow));
      assert.equal(covers(wide, key), matchesAny([wide], 'default', key));
      if (covers(wide, narrow) && matchesAny([narrow], 'default', key))
        assert.ok(matchesAny([wide], 'default', key));
    });
    fc.assert(property, { seed: 18, numRuns: 2000 });
  });

  it("rest on a host's list that is checked at the start", () => {
    for (const merchantsMayPublish of ['cart.*', [''], ['cart*'], ['cart.*@'], [7]]) {
      assert.throws(() => checkSettings({ database: '', merchantsMayPublish }), {
        code: 'invalid_config',
        message: /"merchantsMayPublish" must be a list of routing keys or patterns/,
      });
    }
  });
});
