import { once } from 'node:events';
import { Agent } from 'node:http';
import Koa from 'koa';
import supertest from 'supertest';
import { ApiTokens } from '../../../admin/access/api-tokens.js';
import { createApi } from '../../../admin/api/index.js';
import { CORE } from '../../../platform/host/platform.js';
import { JobSchedule } from '../../../platform/index.js';

export const LATER = { delayMs: 1e9 };
export const RARELY = JobSchedule.cron('0 4 29 2 *');

/** Call this inside a `describe`. It gives a function that serves a platform's API on loopback. */
export function useTokens() {
  const servers = [];
  const agent = new Agent({ keepAlive: true });
  afterEach(() => {
    agent.destroy();
    for (const server of servers.splice(0)) server.close().closeAllConnections();
  });

  return async function serve(platform) {
    const server = new Koa().use(createApi(platform, { rateLimit: false })).listen(0, '127.0.0.1');
    servers.push(server);
    await once(server, 'listening');

    function withSecret(secret) {
      const send = (method) => (path, body?) =>
        supertest(server)[method](`/api/v1${path}`).agent(agent).auth(secret, { type: 'bearer' }).send(body);
      return { get: send('get'), post: send('post'), put: send('put') };
    }

    /** Stores a token without the checks of whoever makes it. */
    async function withToken(details = {}) {
      const tokens = new ApiTokens(platform[CORE].database);
      return withSecret((await tokens.create({ tenantId: 'acme', name: 'Warehouse', ...details })).secret);
    }
    return { withSecret, withToken };
  };
}

/** Ends waiting jobs as failed, which spares a test the start of a job server. */
export async function fail({ jobs }, sql, id) {
  await jobs.cancel(id);
  await sql(`UPDATE storejobs.history SET state = 'failed', error = 'Refused' WHERE id = ?`, [id]);
  return id;
}
