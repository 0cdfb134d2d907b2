import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import Koa from 'koa';
import { defineJob, openPlatform } from '../product.js';
import { median, order, secondsFor, STORES, times } from '../tools.js';

const built = (path) => import(new URL(`../../../dist/${path}.js`, import.meta.url).href);
const job = defineJob(0, async () => {}, { subscriptions: [{ topic: 'order.paid' }] });
const { jobTypeId } = job;

/** One kept-alive connection. Node's own client would take as much of the processor as the server does. */
function openCaller(port) {
  const socket = connect(port, '127.0.0.1').setNoDelay().setEncoding('latin1');
  let received = '';
  let answer;
  socket.on('data', (chunk) => {
    received += chunk;
    const bodyAt = received.indexOf('\r\n\r\n') + 4;
    const length = Number(/^content-length: (\d+)/im.exec(received)?.[1]);
    if (bodyAt < 4 || received.length < bodyAt + length) return;
    answer(received);
    received = '';
  });
  return ({ line, secret, body = '', key }) =>
    new Promise((resolve) => {
      answer = resolve;
      socket.write(
        `${line.replace(' ', ' /api/v1')} HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer ${secret}\r\n` +
          (key ? `Idempotency-Key: ${key}\r\n` : '') +
          `Content-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
      );
    });
}

/** What Koa costs by itself: no token, no route, no database. */
async function bareKoa(ctx) {
  await once(ctx.req.resume(), 'end');
  ctx.status = 201;
  ctx.body = { id: '1' };
}

async function measure(url, contender, { callers = 64, count, jobs, status = 201, options, request }) {
  const [{ createApi }, { ApiTokens }, { CORE }] = await Promise.all(
    ['admin/api/index', 'admin/access/api-tokens', 'platform/host/platform'].map(built),
  );
  const { platform, stores } = await openPlatform(url, [job], STORES);
  const tokens = new ApiTokens(platform[CORE].database);
  const clients = [];
  for (const store of stores) {
    const { secret } = await tokens.create({
      tenantId: store.tenantId,
      name: 'Benchmark',
      reach: 'operator',
    });
    clients.push({ secret, ids: await store.jobs.scheduleMany(job, times(100, order)) });
  }
  const app = new Koa().use(contender === 'bare Koa' ? bareKoa : createApi(platform, options));
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  const connections = times(callers, () => openCaller(server.address().port));

  let made = 0;
  async function load(total) {
    const waits = [];
    const last = made + total;
    async function keepCalling(send) {
      while (made < last) {
        const { secret, ids } = clients[made % STORES];
        const began = performance.now();
        const response = await send({
          secret,
          ...request(made, ids[Math.floor(made++ / STORES) % ids.length]),
        });
        waits.push(performance.now() - began);
        assert.ok(made <= count / 5 || response.startsWith(`HTTP/1.1 ${status}`), response);
      }
    }
    await Promise.all(connections.map(keepCalling));
    return waits.sort((a, b) => a - b);
  }

  await load(count / 5);
  let waits;
  const seconds = await secondsFor(async () => (waits = await load(count)));
  await platform.stop();
  return {
    'requests/s': count / seconds,
    ...(jobs && { 'jobs/s': (count * jobs) / seconds }),
    'ms (median)': median(waits),
    'ms (p99)': waits[Math.floor(count * 0.99)],
  };
}

function scenario(name, title, { contenders, ...load }) {
  return { name: `api-${name}`, title, contenders, run: (url, contender) => measure(url, contender, load) };
}

const post = (path, body) => ({ line: `POST ${path}`, body: JSON.stringify(body) });
const keyed = (request) => (n, id) => ({ ...request(n, id), key: randomUUID() });
const always = (request) => () => request;

const small = (n) => post('/jobs', { jobTypeId, data: order(n) });
const event = (n) => post('/events', { routingKey: 'order.paid', data: order(n) });
const large = always(post('/jobs', { jobTypeId, data: { html: '<p class="line">Item</p>\n'.repeat(4000) } }));
const bulk = always(post('/jobs/bulk', { jobTypeId, items: times(1000, order) }));

/** The callers run in the server's process, and their requests go to 100 stores in turn. */
export const api = [
  scenario('schedule', 'one small job a request, from 64 callers', {
    count: 30_000,
    request: small,
    contenders: ['storejobs', 'bare Koa'],
  }),
  scenario('schedule-keyed', 'the same, each with an idempotency key', {
    count: 20_000,
    request: keyed(small),
  }),
  scenario('schedule-1000', 'the same, from 1,000 callers', {
    callers: 1000,
    count: 20_000,
    request: keyed(small),
  }),
  scenario('schedule-alone', 'the same, from one caller', { callers: 1, count: 1000, request: keyed(small) }),
  scenario('large', 'one job of 110 KB a request, with an idempotency key', {
    count: 1500,
    request: keyed(large),
  }),
  scenario('bulk', '1,000 jobs a request, with an idempotency key', {
    count: 300,
    jobs: 1000,
    request: keyed(bulk),
  }),
  scenario('publish', 'an event with one subscriber, with an idempotency key', {
    count: 15_000,
    request: keyed(event),
  }),
  scenario('get', 'reading a job', {
    count: 10_000,
    status: 200,
    request: (_, id) => ({ line: `GET /jobs/${id}` }),
  }),
  scenario('list', 'listing 50 jobs', { count: 1500, status: 200, request: always({ line: 'GET /jobs' }) }),
  scenario('cancel', 'cancelling a job', {
    count: 2000,
    status: 200,
    request: (_, id) => post(`/jobs/${id}/cancel`, {}),
  }),
  scenario('refused', 'requests past the rate limit', {
    count: 30_000,
    status: 429,
    options: { rateLimit: { requests: 1, seconds: 3600 } },
    request: small,
  }),
];
