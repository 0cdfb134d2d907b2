import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import formats from 'ajv-formats';
import { Ajv2020 } from 'ajv/dist/2020.js';
import Koa from 'koa';
import supertest from 'supertest';
import { ApiTokens } from '../../../admin/access/api-tokens.js';
import { AuditTrail } from '../../../admin/access/audit-trail.js';
import { createApi } from '../../../admin/api/index.js';
import { CORE } from '../../../platform/host/platform.js';
import { JobContext, JobSchedule, NonRetryableError } from '../../../platform/index.js';
import { newDatabase } from '../../support/cluster.js';
import { aborted, defineJob, defineRecurring, usePlatforms } from '../../support/platform.js';

const RARELY = JobSchedule.cron('0 4 29 2 *');

export const receipt = defineJob(({ data }) => ({ sent: data.orderId }), {
  name: 'Send receipt',
  dataSchema: { type: 'object', required: ['orderId'] },
  subscriptions: [{ topic: 'order.*.paid' }],
});
export const sync = defineJob(
  async ({ data, signal, log, progress }) => {
    const url = `https://supplier.example/?key=${encodeURIComponent(data.apiKey)}`;
    log(`Calling ${url}`);
    progress(1, 2, url);
    if (data.act === 'fail') throw new NonRetryableError(`The supplier refused ${data.apiKey}`);
    if (data.act === 'hang') await aborted(signal);
    return { calls: [url], pin: data.pin, number: Number(data.apiKey) || 0 };
  },
  {
    name: 'Supplier sync',
    secretFields: ['apiKey', 'pin'],
    subscriptions: [{ topic: 'order.#' }, { exchange: 'files', allHeaders: { format: 'csv' } }],
  },
);
export const sweep = defineRecurring(RARELY, undefined, { name: 'Sweep carts', minIntervalMs: 60_000 });
export const fixed = defineRecurring(RARELY, undefined, { name: 'Billing', editable: false });
export const platformWide = defineRecurring(RARELY, undefined, { name: 'Backup', scope: 'platform' });
const inProcess = defineRecurring(RARELY, undefined, {
  name: 'Cache',
  supportedContext: JobContext.InProcess,
});
const plugins = [receipt, sync, sweep, fixed, platformWide, inProcess];

let sharedDatabase;
let specification;

/** The served document, and an ajv for it that also refuses any field which the document does not list. */
async function readSpecification(http, base) {
  const { text } = await http.get(`${base}/openapi.json`).expect(200);
  const document = JSON.parse(text, (_, value) =>
    value?.properties ? { additionalProperties: false, ...value } : value,
  );
  const ajv = formats.default(new Ajv2020({ strict: false })).addSchema(document, 'api');
  return { document, ajv };
}

/** Fails unless the OpenAPI document says that the operation can give this very response. */
function assertDocumented({ document, ajv }, method, path, { status, type, body, headers }) {
  const matches = (template) =>
    new RegExp(`^${template.replace(/\{\w+\}/g, '[^/]+')}/?$`).test(path.split('?')[0]);
  const template = Object.keys(document.paths).find((each) => matches(each) && document.paths[each][method]);
  assert.equal(type, status < 400 ? 'application/json' : 'application/problem+json');
  let pointer = '/components/schemas/Problem';
  if (template !== undefined) {
    const response = document.paths[template][method].responses[status];
    assert.ok(response, `${method} ${template} is not said to give ${status}: ${JSON.stringify(body)}`);
    if (status >= 400)
      assert.ok(response.description.includes(`\`${body.code}\``), `${body.code} is not listed`);
    for (const name of ['Location', 'Retry-After', 'Idempotent-Replayed']) {
      assert.ok(!headers[name.toLowerCase()] || response.headers?.[name], `${name} is not listed`);
    }
    const steps = ['paths', template, method, 'responses', `${status}`, 'content', type, 'schema'];
    pointer = steps.map((step) => `/${encodeURIComponent(step.replaceAll('/', '~1'))}`).join('');
  }
  assert.ok(ajv.validate(`api#${pointer}`, body), `${ajv.errorsText()} in ${JSON.stringify(body)}`);
}

/** Asserts the status of a response, and gives its body. */
export async function answers(status, request) {
  const response = await request;
  assert.equal(response.status, status, response.text);
  return response.body;
}

/** Asserts that a request gets this problem, and gives the response. */
export async function refuses(status, code, request, detail = /./) {
  const response = await request;
  assert.deepEqual(
    [response.status, response.body.status, response.body.code],
    [status, status, code],
    response.text,
  );
  assert.match(response.body.detail, detail);
  return response;
}

/**
 * Call this inside a `describe`. It gives a function that serves the API on loopback, with two new stores. The
 * tests share a database. Every response that a client gets is checked against the OpenAPI document.
 */
export function useApi() {
  const servers = [];
  afterEach(() => {
    for (const server of servers.splice(0)) server.close().closeAllConnections();
  });
  const open = usePlatforms();

  return async function serve({ api = {}, base = '/api/v1', compose = (each) => [each], ...options } = {}) {
    const database = options.database ?? (await (sharedDatabase ??= newDatabase()));
    const { platform, logger, sql } = await open({
      plugins,
      merchantsMayPublish: ['#', '#@files', '#@flies'],
      ...options,
      database,
    });
    const app = new Koa();
    for (const middleware of compose(createApi(platform, api))) app.use(middleware);
    const server = app.listen(0, '127.0.0.1');
    servers.push(server);
    await once(server, 'listening');
    const http = supertest(server);
    specification ??= await readSpecification(http, base);
    const tokens = new ApiTokens(platform[CORE].database);

    function client(secret) {
      const send =
        (method) =>
        (path, body?, headers = {}) =>
          http[method](base + path)
            .set({ ...(secret && { Authorization: `Bearer ${secret}` }), ...headers })
            .send(body)
            .expect((response) => assertDocumented(specification, method, path, response));
      return { get: send('get'), post: send('post'), put: send('put'), delete: send('delete') };
    }

    async function addStore(id = `store-${randomUUID()}`) {
      await platform.tenants.add({ id, timeZone: 'Europe/Istanbul' });
      const { token, secret } = await tokens.create({ tenantId: id, name: 'Warehouse' });
      const own = client(secret);
      const trail = new AuditTrail(platform[CORE].database, id);
      return {
        ...platform.forTenant(id),
        ...own,
        token,
        secret,
        jobIds: async () => (await answers(200, own.get('/jobs?limit=200'))).jobs.map((job) => job.id).sort(),
        audit: async () => (await trail.list({ limit: 100 })).reverse(),
      };
    }

    const [store, other] = [await addStore(), await addStore()];
    const { port } = server.address();
    return { platform, database, logger, sql, http, port, tokens, client, addStore, store, other };
  };
}

/** The body that schedules a receipt. */
export function aReceipt(more = {}) {
  return { jobTypeId: receipt.jobTypeId, data: { orderId: '1001' }, ...more };
}
