import type { Context } from 'koa';

type CookieName = 'session' | 'csrf' | 'notice' | 'draft' | 'language' | 'theme';

/** The arguments of one call to `Cookies.set`. */
export type CookieChange = [name: CookieName, value: string | null, lifetimeMs?: number];

/** The admin's own cookies, kept to its path. None is signed, so a host needs no keys. */
export class Cookies {
  /** What this request has set, but for notices, so that a repeat of it can set the same. */
  readonly changes: CookieChange[] = [];

  constructor(
    private readonly ctx: Context,
    private readonly base: string,
  ) {}

  get(name: CookieName): string | undefined {
    return this.ctx.cookies.get(`storejobs_${name}`, { signed: false });
  }

  /** Null deletes it. Without a lifetime, it lasts until the browser closes. */
  set(name: CookieName, value: string | null, lifetimeMs?: number): void {
    if (name !== 'notice') this.changes.push(lifetimeMs ? [name, value, lifetimeMs] : [name, value]);
    this.ctx.cookies.set(`storejobs_${name}`, value, {
      path: this.base || '/',
      httpOnly: true,
      sameSite: 'lax',
      signed: false,
      overwrite: true,
      maxAge: lifetimeMs,
    });
  }
}
