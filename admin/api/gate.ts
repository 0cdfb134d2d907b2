import type { Context } from 'koa';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import type { Actor } from '../access/rights.js';
import type { Actions } from '../actions/index.js';
import type { TokenHolder } from '../actions/tokens.js';
import type { RateLimit } from './options.js';
import { expiredToken, invalidToken, Problem, tryLater } from './problem.js';

type TokenAccess = Actor & { tenantId: string; tokenScopes: TokenHolder };

/** Decides who gets in, before any body is read. */
export class Gate {
  private readonly limiter: RateLimiterMemory | undefined;

  constructor(
    private readonly tokens: Actions['tokens'],
    limit: RateLimit | false,
  ) {
    this.limiter = limit
      ? new RateLimiterMemory({ points: limit.requests, duration: limit.seconds })
      : undefined;
  }

  /** Whom the request's token stands for, if it is valid at this moment. */
  async identify(ctx: Context): Promise<TokenAccess> {
    const [, secret] = /^Bearer\s+(\S+)$/i.exec(ctx.get('Authorization')) ?? [];
    if (secret === undefined) {
      throw new Problem(
        'unauthorized',
        'Send one of the store\'s API tokens as "Authorization: Bearer TOKEN".',
        {
          headers: { 'WWW-Authenticate': 'Bearer' },
        },
      );
    }
    const token = await this.tokens.authenticate(secret);
    if (token === undefined) throw invalidToken();
    if (token.isExpired) throw expiredToken(new Date(token.expiresAt!));
    return {
      name: `${token.name} (API)`,
      role: token.readOnly ? 'viewer' : 'admin',
      tenantId: token.tenantId,
      tokenScopes: token,
    };
  }

  /** Whom the request's token stands for, if it allows the request and its store is within the rate limit. */
  async admit(ctx: Context, changesSomething: boolean): Promise<TokenAccess> {
    const access = await this.identify(ctx);
    await this.count(access.tenantId);
    if (changesSomething && access.role === 'viewer') {
      throw new Problem('read_only_token', 'This token can only read. Use one that may make changes.');
    }
    return access;
  }

  /** Requests are counted by store, so that a store cannot raise its limit by making more tokens. */
  private async count(tenantId: string): Promise<void> {
    const { limiter } = this;
    await limiter?.consume(tenantId).catch(({ msBeforeNext }: { msBeforeNext: number }) => {
      const seconds = Math.max(Math.ceil(msBeforeNext / 1000), 1);
      const limit = `${limiter.points} requests in ${limiter.duration} s`;
      throw tryLater('rate_limited', `A store may make ${limit}. Try again in ${seconds} s.`, seconds);
    });
  }
}
