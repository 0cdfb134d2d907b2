import { hash, randomBytes } from 'node:crypto';
import { tidy } from '../../platform/calendar/typed-text.js';
import { PLATFORM_TENANT_ID } from '../../platform/contract/tenant.js';
import type { Database } from '../../platform/database/database.js';
import { Batcher } from '../../platform/support/batcher.js';
import { badOption, unknownTenant } from '../../platform/support/checks.js';
import { isLabel, parseId } from '../../platform/support/text.js';
import * as stored from './token-queries.js';

export type { ApiToken, TokenHolder } from './token-queries.js';

/** The most characters in a token's name. */
export const LONGEST_TOKEN_NAME = 100;
const SECRET_FORM = /^sj_[0-9a-f]{48}$/;

/** A secret has 192 random bits, so a quick hash protects it as well as a slow one would. */
const digest = (secret: string) => hash('sha256', secret);

/** The tokens of the HTTP API. Each belongs to one store. The caller records changes in the audit trail. */
export class ApiTokens {
  private readonly lookUps: Batcher<string, stored.TokenHolder | null>;

  constructor(private readonly database: Database) {
    this.lookUps = new Batcher((hashes) => this.lookUp(hashes), { max: 1000, sizeOf: () => 1 });
  }

  /** Show the secret now: it cannot be read again. A bad name rejects with `invalid_option`. */
  async create(details: {
    tenantId: string;
    name: string;
    readOnly?: boolean;
  }): Promise<{ token: stored.ApiToken; secret: string }> {
    const { tenantId, readOnly = false } = details;
    const name = tidy(details.name);
    if (!isLabel(name, LONGEST_TOKEN_NAME)) {
      throw badOption('name', `one line of text, of at most ${LONGEST_TOKEN_NAME} characters`, details.name);
    }
    if (tenantId === PLATFORM_TENANT_ID) throw unknownTenant(tenantId);
    const secret = `sj_${randomBytes(24).toString('hex')}`;
    const token = await stored.addToken(this.database, {
      tenantId,
      name,
      readOnly,
      secretHash: digest(secret),
      ending: secret.slice(-4),
    });
    if (token === undefined) throw unknownTenant(tenantId);
    return { token, secret };
  }

  /** Oldest first. */
  list(tenantId: string): Promise<stored.ApiToken[]> {
    return stored.listTokens(this.database, tenantId);
  }

  /** Resolves to the token that is now gone, or `undefined` if this store has no such token. */
  async revoke(tenantId: string, id: number | string): Promise<stored.ApiToken | undefined> {
    const parsed = parseId(String(id));
    return parsed === undefined ? undefined : stored.deleteToken(this.database, tenantId, parsed);
  }

  /**
   * Nothing is cached. Calls share a statement, but only one that starts after them, so a revocation takes
   * effect on every node at once.
   */
  async authenticate(secret: string): Promise<stored.TokenHolder | undefined> {
    if (!SECRET_FORM.test(secret)) return undefined;
    return (await this.lookUps.add(digest(secret))) ?? undefined;
  }

  private async lookUp(hashes: string[]): Promise<(stored.TokenHolder | null)[]> {
    const distinct = [...new Set(hashes)];
    const holders = await this.database.call(stored.useTokens, { hashes: distinct });
    const byHash = new Map(distinct.map((each, index) => [each, holders[index]!]));
    return hashes.map((each) => byHash.get(each) ?? null);
  }
}
