import type { Context } from 'koa';

/** What `koa-mount` has taken off the front of the path. */
export function mountOf(ctx: Context): string {
  const original = ctx.originalUrl.split('?', 1)[0]!;
  if (!original.startsWith('/')) return '';
  if (original.endsWith(ctx.path)) return original.slice(0, -ctx.path.length);
  return ctx.path === '/' ? original : '';
}

/** Points the next router at the part of the request's path under `path`, and gives that part, if there is one. */
export function routeUnder(ctx: Context, path: string): string | undefined {
  if (!`${ctx.path}/`.startsWith(`${path}/`)) return undefined;
  const ownPath = ctx.path.slice(path.length) || '/';
  ctx['newRouterPath'] = ownPath;
  // A host's router may have left its own here.
  ctx['params'] = {};
  return ownPath;
}
