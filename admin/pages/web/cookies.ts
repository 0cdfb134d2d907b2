import type { Context } from 'koa';

type CookieName = 'session' | 'csrf' | 'notice' | 'language' | 'theme';

/** The admin's own cookies, kept to its path. None is signed, so a host needs no keys. */
export class Cookies {
  constructor(
    private readonly ctx: Context,
    private readonly base: string,
  ) {}

  get(name: CookieName): string | undefined {
    return this.ctx.cookies.get(`storejobs_${name}`, { signed: false });
  }

  /** Null deletes it. Without a lifetime, it lasts until the browser closes. */
  set(name: CookieName, value: string | null, lifetimeMs?: number): void {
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
