import { STATUS_CODES } from 'node:http';
import Router from '@koa/router';
import type { Context, Middleware } from 'koa';
import type { Platform } from '../../platform/host/platform.js';
import type { OpenFile } from '../actions/files.js';
import { Actions } from '../actions/index.js';
import { sendFile } from '../http/download.js';
import { mountOf, routeUnder } from '../mount.js';
import { openApiDocument } from './openapi.js';
import { operationsFor } from './operations/index.js';
import { type ApiOptions, checkApiOptions } from './options.js';
import { Problem, problemOf, STATUSES } from './problem.js';
import { createServing } from './serve.js';

export { type ApiOptions, DEFAULT_API_PATH, type RateLimit } from './options.js';

function send(ctx: Context, status: number, body: object): void {
  ctx.status = status;
  ctx.set({
    'Content-Type': status < 400 ? 'application/json; charset=utf-8' : 'application/problem+json',
    'Cache-Control': 'no-store',
    'X-Content-Type-Options': 'nosniff',
  });
  ctx.body = JSON.stringify(body);
}

function sendProblem(ctx: Context, { code, message, extras: { headers = {}, errors = [] } }: Problem): void {
  const status = STATUSES[code];
  ctx.set(headers);
  send(ctx, status, { title: STATUS_CODES[status], status, code, detail: message, errors });
}

function noRoute(router: Router, path: string, method: string): Problem {
  const allowed = [...new Set(router.match(path, method).path.flatMap((layer) => layer.methods))].join(', ');
  if (allowed === '')
    return new Problem('unknown_route', 'There is no such route. GET /openapi.json lists them.');
  return new Problem('method_not_allowed', `This route does not take ${method}. It takes ${allowed}.`, {
    headers: { Allow: allowed },
  });
}

/** The HTTP API as middleware for a Koa app. Requests outside its path pass through untouched. */
export function createApi(platform: Platform, options: ApiOptions = {}): Middleware {
  const settings = checkApiOptions(options);
  const { path } = settings;
  const actions = new Actions(platform);
  const operations = operationsFor(settings);
  let document: object | undefined;
  const serving = createServing(actions, settings);

  const baseOf = (ctx: Context) => mountOf(ctx) + path;

  const router = new Router({ sensitive: true });
  router.get('/openapi.json', (ctx) => {
    document ??= openApiDocument(operations, settings);
    send(ctx, 200, { ...document, servers: [{ url: baseOf(ctx) || '/' }] });
  });
  for (const operation of operations) {
    const serve = serving(operation);
    router.register(operation.path.replace(/\{(\w+)\}/g, ':$1'), [operation.method], async (ctx) => {
      const answer = await serve(ctx, ctx.params['id'] ?? '', ctx.params['name'] ?? '');
      if (operation.isDownload) return sendFile(ctx, answer as OpenFile);
      if (operation.location) ctx.set('Location', baseOf(ctx) + operation.location(answer));
      send(ctx, operation.status ?? 200, answer);
    });
  }
  const dispatch = router.routes() as Middleware;

  return async (ctx, next) => {
    const ownPath = routeUnder(ctx, path);
    if (ownPath === undefined) return next();
    try {
      await dispatch(ctx, () => Promise.reject(noRoute(router, ownPath, ctx.method)));
    } catch (err) {
      const problem = problemOf(err);
      if (STATUSES[problem.code] >= 500) {
        actions.logger.error({ err, method: ctx.method, path: ownPath }, 'An API request failed');
      }
      sendProblem(ctx, problem);
    }
  };
}
