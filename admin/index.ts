import Koa from 'koa';
import type { Platform } from '../platform/host/platform.js';
import { badOption, checkOptionNames } from '../platform/support/checks.js';
import type { Authorize } from './access/access.js';
import { createMiddleware } from './pages/web/middleware.js';

export type { Access, Authorize } from './access/access.js';

/** Where the admin is, unless told otherwise. */
export const DEFAULT_PATH = '/manage/monitor/jobs';

/** What `createAdmin` takes. */
export interface AdminOptions {
  /** `/manage/monitor/jobs` by default. Under `koa-mount`, it is relative to the mount. */
  path?: string;
  /** Says who is asking, on every request. Without it, everyone is refused. */
  authorize?: Authorize;
}

/** The admin as middleware for a host's Koa app. Requests outside its path pass through untouched. */
export function createAdmin(platform: Platform, options: AdminOptions = {}): Koa.Middleware {
  checkOptionNames(options, ['path', 'authorize'], 'invalid_config');
  const { authorize = () => undefined } = options;
  if (typeof authorize !== 'function')
    throw badOption('authorize', 'a function', authorize, 'invalid_config');
  return createMiddleware(platform, checkPath(options.path), authorize);
}

/** The admin as a Koa app of its own, with its own users and login. Set its `proxy` when it is behind one. */
export function createAdminApp(platform: Platform, options: Pick<AdminOptions, 'path'> = {}): Koa {
  checkOptionNames(options, ['path'], 'invalid_config');
  const path = checkPath(options.path);
  const app = new Koa();
  app.use(createMiddleware(platform, path, undefined));
  app.use((ctx, next) => (ctx.path === '/' ? ctx.redirect(path) : next()));
  return app;
}

/** Gives the path as a browser sends it, with no slash at its end. */
function checkPath(path: unknown = DEFAULT_PATH): string {
  if (typeof path === 'string' && /^\/(?!\/)[^?#;\\]*$/.test(path)) {
    return new URL(path, 'http://localhost').pathname.replace(/\/+$/, '');
  }
  throw badOption('path', `a path such as "${DEFAULT_PATH}"`, path, 'invalid_config');
}
