import type { Context } from 'koa';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import type { Database } from '../../platform/database/database.js';
import { ApiTokens, type TokenHolder } from '../access/api-tokens.js';
import type { RateLimit } from './options.js';
import { invalidToken, Problem, tryLater } from './problem.js';

/** Decides who gets in, before any body is read. */
export class Gate {
  private readonly tokens: ApiTokens;
  private readonly limiter: RateLimiterMemory | undefined;

  constructor(database: Database, limit: RateLimit | false) {
    this.tokens = new ApiTokens(database);
    this.limiter = limit
      ? new RateLimiterMemory({ points: limit.requests, duration: limit.seconds })
      : undefined;
  }

  /** The request's token, if it is valid at this moment. */
  async identify(ctx: Context): Promise<TokenHolder> {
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
    return token;
  }

  /** The request's token, if it allows the request and its store is within the rate limit. */
  async admit(ctx: Context, changesSomething: boolean): Promise<TokenHolder> {
    const token = await this.identify(ctx);
    await this.count(token.tenantId);
    if (changesSomething && token.readOnly) {
      throw new Problem('read_only_token', 'This token can only read. Use one that may make changes.');
    }
    return token;
  }

  /** By store, so that more tokens bring no more requests. */
  private async count(tenantId: string): Promise<void> {
    const { limiter } = this;
    await limiter?.consume(tenantId).catch(({ msBeforeNext }: { msBeforeNext: number }) => {
      const seconds = Math.max(Math.ceil(msBeforeNext / 1000), 1);
      const limit = `${limiter.points} requests in ${limiter.duration} s`;
      throw tryLater('rate_limited', `A store may make ${limit}. Try again in ${seconds} s.`, seconds);
    });
  }
}
