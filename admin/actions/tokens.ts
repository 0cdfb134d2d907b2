import { StoreJobsError } from '../../platform/contract/errors.js';
import { covers, isKeyPattern } from '../../platform/events/key-patterns.js';
import { show } from '../../platform/support/text.js';
import { type ApiToken, ApiTokens, type NewToken } from '../access/api-tokens.js';
import type { AuditValue } from '../access/audit-trail.js';
import { isMerchant } from '../access/rights.js';
import { TokenError, type TokenScopes } from '../access/token-scopes.js';
import type { ActionContext } from './context.js';
import { pluginActions } from './plugins.js';

export { type ApiToken, LONGEST_TOKEN_NAME, type NewToken, type TokenHolder } from '../access/api-tokens.js';
export { REACHES, TokenError } from '../access/token-scopes.js';

/** What the audit trail says of a token. Its scopes may name types that the reader may not see, and are left out. */
function auditValueOf({ readOnly, reach }: ApiToken): AuditValue {
  return { role: readOnly ? 'viewer' : undefined, reach };
}

const isWithin = (patterns: readonly string[], key: string) => patterns.some((wide) => covers(wide, key));

/** A store's tokens for the HTTP API. Tokens themselves have no route to these. */
export function tokenActions(context: ActionContext) {
  const { actor, tenantId } = context;
  const { merchantsMayPublish } = context.core.settings;

  /** The platform may depend on a token that has an operator's reach, so a merchant cannot end it. */
  const mayManage = ({ reach }: ApiToken) => reach === 'merchant' || !isMerchant(actor);

  async function checkJobTypes({ jobTypeIds, reach }: NewToken): Promise<string[] | null> {
    if (!jobTypeIds) return null;
    const types = await pluginActions(context).types();
    const ids = [...new Set(jobTypeIds.map((id) => id.toLowerCase()))];
    for (const id of ids) {
      const type = types.find((each) => each.id === id);
      if (type === undefined) throw new TokenError('typeUnknown', `A store has no job type ${show(id)}.`, id);
      if (reach === 'merchant' && !type.merchantsMay.includes('see')) {
        const message = `Merchants may not see ${show(type.name)}, so a token with their reach cannot have it.`;
        throw new TokenError('typeUnknown', message, type.name);
      }
    }
    return ids;
  }

  function checkRoutingKeys({ routingKeys, reach }: NewToken): string[] | null {
    if (!routingKeys) return null;
    for (const key of routingKeys) {
      if (!isKeyPattern(key)) {
        const rule = 'In a pattern, * stands for one whole word and # for any number, as in cart.*';
        throw new TokenError('keyInvalid', `${show(key)} is no routing key or pattern. ${rule}`, key);
      }
      if (reach === 'merchant' && !isWithin(merchantsMayPublish, key)) {
        const message = `Merchants may not publish ${show(key)}. The host's "merchantsMayPublish" says what they may.`;
        throw new TokenError('keyForbidden', message, key);
      }
    }
    return [...new Set(routingKeys)];
  }

  /** Nobody grants more than they have. By default a token has its maker's reach. */
  async function check(asked: NewToken): Promise<NewToken> {
    const details = { ...asked, reach: asked.reach ?? (isMerchant(actor) ? 'merchant' : 'operator') };
    if (details.reach === 'operator') context.require('operator');
    if (details.expiresAt && !(details.expiresAt > new Date()))
      throw new TokenError('expiryPast', "A token's expiry must be in the future.");
    return { ...details, jobTypeIds: await checkJobTypes(details), routingKeys: checkRoutingKeys(details) };
  }

  /** The patterns of what a token can publish today, or null for anything. */
  function publishableBy({ readOnly, reach, routingKeys }: Pick<ApiToken, 'readOnly' | keyof TokenScopes>) {
    if (readOnly) return [];
    if (reach === 'operator') return routingKeys;
    if (routingKeys === null) return merchantsMayPublish;
    // The host's list may have been narrowed since the token was made.
    const within = (inner: readonly string[], outer: readonly string[]) =>
      inner.filter((key) => isWithin(outer, key));
    return [
      ...new Set([...within(routingKeys, merchantsMayPublish), ...within(merchantsMayPublish, routingKeys)]),
    ];
  }

  return {
    publishableBy,

    /** The patterns within which a token that has a merchant's reach can publish. */
    merchantsMayPublish,

    /** A merchant learns that the platform has a token, but not what for. */
    async list() {
      context.require('admin');
      const rights = await context.rights();
      return (await new ApiTokens(context.database).list(tenantId)).map((token) => {
        if (!mayManage(token)) return { ...token, jobTypeIds: null, routingKeys: null, mayManage: false };
        const jobTypeIds = token.jobTypeIds?.filter((id) => rights.may('see', id)) ?? null;
        return { ...token, jobTypeIds, mayManage: true };
      });
    },

    async create(asked: NewToken) {
      context.require('admin');
      const details = await check(asked);
      return context.change('admin', async (transaction, record) => {
        const { token, secret } = await new ApiTokens(transaction).create({ ...details, tenantId });
        await record(transaction, {
          action: 'token.create',
          subject: token.name,
          after: auditValueOf(token),
        });
        return { token, secret };
      });
    },

    /** Gives the token that is now gone, or `undefined` if the store has none with this id. */
    revoke: (id: number | string) =>
      context.change('admin', async (transaction, record) => {
        const token = await new ApiTokens(transaction).revoke(tenantId, id);
        if (token === undefined) return undefined;
        // Throwing undoes the revocation.
        if (!mayManage(token))
          throw new StoreJobsError('forbidden', "Only an operator may revoke the platform's token.");
        await record(transaction, {
          action: 'token.revoke',
          subject: token.name,
          before: auditValueOf(token),
        });
        return token;
      }),
  };
}
