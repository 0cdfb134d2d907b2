import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { createTestPlatform, runJob } from '../../platform/testing/index.js';
import { isPublic } from '../../plugins/webhooks/address-guard.js';
import { SendWebhook } from '../../plugins/webhooks/index.js';

const secret = `whsec_${randomBytes(32).toString('base64')}`;

describe('the webhook plugin', () => {
  let server, port, received, connections, answer;
  /** Every name leads to this test's own server. */
  const resolve = async () => ['127.0.0.1'];
  const allowing = { resolve, allows: (address, asked) => address === '127.0.0.1' && asked === port };

  beforeEach(async () => {
    [received, connections, answer] = [[], 0, () => [204]];
    async function receive(request, response) {
      const payload = new Webhook(secret).verify(await text(request), request.headers);
      const [status, headers] = answer(payload);
      received.push({ ...payload, status, id: request.headers['webhook-id'] });
      response.writeHead(status, headers).end();
    }
    server = createServer((request, response) => void receive(request, response));
    await once(server.on('connection', () => (connections += 1)).listen(0, '127.0.0.1'), 'listening');
    port = server.address().port;
  });
  afterEach(() => server.close().closeAllConnections());

  const send = (host, webhooks) =>
    runJob(
      SendWebhook,
      { orderId: '1' },
      {
        event: { routingKey: 'order.paid' },
        settings: { url: `http://${host}:${port}/hook`, secret },
        services: { webhooks },
        stubs: { jobs: { get: async () => undefined } },
      },
    );

  it("signs each event, and sends an order's in turn although one has to be tried again", async () => {
    const settings = { webhooks: { url: `http://shop.test:${port}/`, secret } };
    const test = await createTestPlatform({
      plugins: [SendWebhook],
      services: { webhooks: allowing },
      settings,
    });
    try {
      answer = () => [received.length === 0 ? 500 : 204];
      for (const key of ['order.created', 'order.paid'])
        await test.store.events.publish(key, { orderId: '7' });
      await test.advance(3_600_000);
    } finally {
      await test.close();
    }
    assert.deepEqual(
      received.map(({ type, status, data }) => `${type} ${data.orderId} ${status}`),
      ['order.created 7 500', 'order.created 7 204', 'order.paid 7 204'],
    );
    assert.deepEqual({ ...received[0], status: 204 }, received[1]);
    assert.notEqual(received[1].id, received[2].id);
  });

  it('connects to no loopback address that the host has not allowed, however it is written', async () => {
    for (const host of ['shop.test', '127.0.0.1', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]']) {
      const { error } = await send(host, { resolve });
      assert.match(`${error.name} ${error.message}`, /^SettingsRejectedError .* private or local/, host);
    }
    assert.equal(connections, 0);
  });

  it('looks a name up once, and follows no redirect', async () => {
    let lookUps = 0;
    answer = () => [307, { location: `http://127.0.0.1:${port}/elsewhere` }];
    const { error } = await send('shop.test', { ...allowing, resolve: () => ((lookUps += 1), resolve()) });
    assert.match(error.message, /answered 307/);
    assert.deepEqual([lookUps, connections], [1, 1]);
  });

  it('tells public addresses from the rest', () => {
    const others = [
      '10.1.2.3',
      '172.31.0.1',
      '192.168.1.1',
      '169.254.1.1',
      '100.64.0.1',
      '0.0.0.0',
      '255.255.255.255',
    ];
    const othersV6 = [
      '::',
      '::1',
      'fe80::1',
      'fd00::1',
      '::ffff:10.0.0.1',
      '64:ff9b::a00:1',
      '2002:a00:1::',
      'shop.test',
    ];
    assert.deepEqual([...others, ...othersV6].filter(isPublic), []);
    assert.ok(['172.32.0.1', '100.128.0.1', '2a00::1'].every(isPublic));
  });

  it('waits as long as a 429 asks, fails an event that is refused, and blames the settings for a 401', async () => {
    const outcomeOf = (...given) => ((answer = () => given), send('shop.test', allowing));
    assert.equal((await outcomeOf(429, { 'retry-after': '120' })).retryInMs, 120_000);
    assert.equal((await outcomeOf(429, { 'retry-after': 'later' })).retryInMs, 60_000);
    assert.equal((await outcomeOf(422)).state, 'failed');
    assert.equal((await outcomeOf(401)).error.name, 'SettingsRejectedError');
  });
});
