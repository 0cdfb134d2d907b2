import { createHash, timingSafeEqual } from 'node:crypto';
import Router from '@koa/router';
import type { Context, Middleware } from 'koa';
import { StoreJobsError } from '../platform/contract/errors.js';
import type { Platform } from '../platform/host/platform.js';
import { METRICS_CONTENT_TYPE } from '../platform/monitoring/metrics.js';
import { checkOptionNames } from '../platform/support/checks.js';

const SHORTEST_TOKEN = 16;

/** Who may read `/metrics`. With neither option, nobody may. */
export interface MonitoringOptions {
  /** Sent by the scraper as `Authorization: Bearer …`. At least 16 characters. */
  metricsToken?: string | undefined;
  /** The host's own check, in place of a token or beside it. */
  authorize?: ((ctx: Context) => boolean | Promise<boolean>) | undefined;
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

/** Koa middleware for `/health/live`, `/health/ready` and `/metrics`. Other requests pass through. */
export function createMonitoring(platform: Platform, options: MonitoringOptions = {}): Middleware {
  checkOptionNames(options, ['metricsToken', 'authorize'], 'invalid_config');
  const { metricsToken, authorize } = options;
  if (
    metricsToken !== undefined &&
    !(typeof metricsToken === 'string' && metricsToken.length >= SHORTEST_TOKEN)
  ) {
    throw new StoreJobsError(
      'invalid_config',
      `"metricsToken" must have at least ${SHORTEST_TOKEN} characters.`,
    );
  }

  async function mayReadMetrics(ctx: Context): Promise<boolean> {
    const sent = /^Bearer +(.+)$/i.exec(ctx.get('Authorization'))?.[1];
    if (metricsToken && sent && timingSafeEqual(digest(sent), digest(metricsToken))) return true;
    return (await authorize?.(ctx)) === true;
  }

  const router = new Router();
  // Liveness does not ask the database: restarting a process does not mend that.
  router.get('/health/live', (ctx) => {
    ctx.set('Cache-Control', 'no-store');
    ctx.body = { live: true };
  });
  router.get('/health/ready', async (ctx) => {
    const readiness = await platform.readiness();
    ctx.set('Cache-Control', 'no-store');
    ctx.status = readiness.ready ? 200 : 503;
    ctx.body = readiness;
  });
  router.get('/metrics', async (ctx) => {
    ctx.set('Cache-Control', 'no-store');
    if (await mayReadMetrics(ctx)) {
      ctx.set('Content-Type', METRICS_CONTENT_TYPE);
      ctx.body = await platform.metrics();
    } else {
      ctx.status = 401;
      ctx.set('WWW-Authenticate', 'Bearer');
      ctx.body = 'Send the metrics token as "Authorization: Bearer <token>".\n';
    }
  });
  return router.routes() as Middleware;
}
