import { once } from 'node:events';
import Koa from 'koa';
import supertest from 'supertest';
import { ApiTokens } from '../../../admin/access/api-tokens.js';
import { createApi } from '../../../admin/api/index.js';
import { CORE } from '../../../platform/host/platform.js';
import { createPlatform } from '../../../platform/index.js';
import { ACME_ADMIN, OPERATOR, visitAs } from '../../support/admin.js';
import { migratedDatabase } from '../../support/cluster.js';
import { defineJob, memoryLogger } from '../../support/platform.js';

/** A job that merchants may run, with a field of each kind. */
export function defineExport(more = {}) {
  return defineJob(({ data }) => data.shop, {
    name: 'Export orders',
    merchantsMay: ['see', 'run'],
    dataSchema: {
      type: 'object',
      required: ['shop'],
      properties: {
        shop: { type: 'string', title: 'Shop', minLength: 2, translations: { 'zh-CN': { title: '门店' } } },
        day: { type: 'string', format: 'date' },
        format: { enum: ['csv', 'xml'], default: 'csv' },
        note: { type: 'string', contentMediaType: 'text/plain' },
        key: { type: 'string', writeOnly: true, minLength: 6 },
      },
    },
    ...more,
  });
}

/** Call this inside a `describe`. Its tests share one platform, with the store "acme", and the ways into it. */
export function useShop(options) {
  const shop = {};
  let server;
  before(async () => {
    const [database, logger] = [await migratedDatabase(), memoryLogger()];
    const platform = await createPlatform({ database, logger, ...options });
    await platform.tenants.add({ id: 'acme', timeZone: 'America/New_York' });
    server = new Koa().use(createApi(platform, { rateLimit: false })).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const { secret } = await new ApiTokens(platform[CORE].database).create({
      tenantId: 'acme',
      name: 'Till',
    });
    const send = (method) => (path, body?) =>
      supertest(server)[method](`/api/v1${path}`).auth(secret, { type: 'bearer' }).send(body);
    Object.assign(shop, platform.forTenant('acme'), {
      platform,
      database,
      logger,
      admin: visitAs(platform, ACME_ADMIN),
      operator: visitAs(platform, OPERATOR),
      api: { get: send('get'), post: send('post'), put: send('put') },
    });
  });
  after(async () => {
    server.close().closeAllConnections();
    await shop.platform.stop({ timeoutMs: 500 });
  });
  return shop;
}
