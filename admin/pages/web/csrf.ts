import { hash, randomBytes } from 'node:crypto';
import type { Context } from 'koa';
import type { Cookies } from './cookies.js';
import type { Fields } from './fields.js';

/** The token that this browser's forms must carry. */
export function csrfToken(cookies: Cookies): string {
  const existing = cookies.get('csrf');
  if (existing) return existing;
  const token = randomBytes(24).toString('base64url');
  cookies.set('csrf', token);
  return token;
}

/**
 * False for a form that another site has sent. The token alone would not do, because a store's front on a
 * sibling domain can set cookies for ours; the browser's own word on where the form came from covers that.
 */
export function isOwnForm(ctx: Context, cookies: Cookies, form: Fields): boolean {
  const token = cookies.get('csrf');
  const isForeign = ['cross-site', 'same-site'].includes(ctx.get('Sec-Fetch-Site'));
  return !isForeign && !!token && hash('sha256', token) === hash('sha256', form.text('csrf'));
}
