import { hash, randomBytes } from 'node:crypto';
import { tidy } from '../../platform/calendar/typed-text.js';
import { PLATFORM_TENANT_ID } from '../../platform/contract/tenant.js';
import { defineRoutine } from '../../platform/database/define-routine.js';
import type { Queryable, Session } from '../../platform/database/session.js';
import { Batcher } from '../../platform/support/batcher.js';
import { unknownTenant } from '../../platform/support/checks.js';
import { isLabel, parseId } from '../../platform/support/text.js';
import { refuseAbsent, refuseIfTokenMoved } from '../../platform/tenants/departures.js';
import { TokenError, type TokenScopes } from './token-scopes.js';

/** A token of the HTTP API. Its secret is not stored. */
export interface ApiToken extends TokenScopes {
  id: number;
  tenantId: string;
  name: string;
  readOnly: boolean;
  /** The secret's last four characters. */
  ending: string;
  createdAt: Date;
  /** To the minute. */
  lastUsedAt: Date | null;
  expiresAt: Date | null;
  isExpired: boolean;
}

/** What a token is made with. By default it has a merchant's reach, no scopes and no expiry. */
export type NewToken = Pick<ApiToken, 'name'> & {
  [Name in 'readOnly' | 'expiresAt' | keyof TokenScopes]?: ApiToken[Name] | undefined;
};

/** Whom a secret stands for, and what it allows. */
export type TokenHolder = Omit<ApiToken, 'ending' | 'createdAt' | 'lastUsedAt' | 'expiresAt'> & {
  /** In milliseconds since the epoch. */
  expiresAt: number | null;
};

const COLUMNS = `
  t.id, store.id AS "tenantId", t.name, t.read_only AS "readOnly", t.ending, t.created_at AS "createdAt",
  t.last_used_at AS "lastUsedAt", t.reach, to_json(t.job_types) AS "jobTypeIds",
  to_json(t.routing_keys) AS "routingKeys", t.expires_at AS "expiresAt", (t.expires_at <= now()) IS TRUE AS "isExpired"`;

/** The token of each hash, or null. Notes that they have been used. */
const useTokens = defineRoutine('use_api_tokens', { hashes: 'text[]' }).returning<(TokenHolder | null)[]>();

/** The most characters in a token's name. */
export const LONGEST_TOKEN_NAME = 100;
const SECRET_FORM = /^sj_[0-9a-f]{48}$/;

/** A secret has 192 random bits, so a quick hash protects it as well as a slow one would. */
const digest = (secret: string) => hash('sha256', secret);

/** The tokens of the HTTP API. Each belongs to one store. */
export class ApiTokens {
  private readonly lookUps: Batcher<string, TokenHolder | null>;

  constructor(private readonly database: Session & Queryable) {
    this.lookUps = new Batcher((hashes) => this.lookUp(hashes), { max: 1000, sizeOf: () => 1 });
  }

  /** Show the secret now: it cannot be read again. A bad name rejects with `invalid_option`. */
  async create(details: NewToken & { tenantId: string }): Promise<{ token: ApiToken; secret: string }> {
    const { tenantId, readOnly = false, reach = 'merchant', jobTypeIds, routingKeys, expiresAt } = details;
    const name = tidy(details.name);
    if (!isLabel(name, LONGEST_TOKEN_NAME)) {
      throw new TokenError(
        'nameInvalid',
        `A token needs a name of one line, of at most ${LONGEST_TOKEN_NAME} characters.`,
      );
    }
    if (tenantId === PLATFORM_TENANT_ID) throw unknownTenant(tenantId);
    const secret = `sj_${randomBytes(24).toString('hex')}`;
    const [token] = await this.database.query<ApiToken>(
      `WITH t AS (
         INSERT INTO storejobs.api_tokens (
           tenant, name, read_only, secret_hash, ending, reach, job_types, routing_keys, expires_at
         )
         SELECT no, $2, $3, $4, $5, $6, $7, $8, $9 FROM storejobs.tenants WHERE id = $1
         RETURNING *
       )
       SELECT ${COLUMNS} FROM t JOIN storejobs.tenants store ON store.no = t.tenant`,
      [
        tenantId,
        name,
        readOnly,
        digest(secret),
        secret.slice(-4),
        reach,
        jobTypeIds,
        routingKeys,
        expiresAt?.toISOString(),
      ],
    );
    if (token === undefined) return refuseAbsent(this.database, tenantId);
    return { token, secret };
  }

  /** Oldest first. */
  list(tenantId: string): Promise<ApiToken[]> {
    return this.database.query<ApiToken>(
      `SELECT ${COLUMNS} FROM storejobs.api_tokens t JOIN storejobs.tenants store ON store.no = t.tenant
       WHERE store.id = $1
       ORDER BY t.id`,
      [tenantId],
    );
  }

  /** Resolves to the token that is now gone, or `undefined` if this store has no such token. */
  async revoke(tenantId: string, id: number | string): Promise<ApiToken | undefined> {
    const [deleted] = await this.database.query<ApiToken>(
      `DELETE FROM storejobs.api_tokens t USING storejobs.tenants store
       WHERE store.no = t.tenant AND store.id = $1 AND t.id = $2::bigint
       RETURNING ${COLUMNS}`,
      [tenantId, parseId(String(id))],
    );
    return deleted;
  }

  /**
   * Nothing is cached, and a call never shares a statement that began before it. So a revocation takes effect on
   * every node at once. It also gives a token that has expired, so that its holder can be told why it is refused.
   * It rejects for the token of a store that a move has paused or taken away.
   */
  async authenticate(secret: string): Promise<TokenHolder | undefined> {
    if (!SECRET_FORM.test(secret)) return undefined;
    const holder = await this.lookUps.add(digest(secret));
    if (holder === null) await refuseIfTokenMoved(this.database, digest(secret));
    return holder ?? undefined;
  }

  private async lookUp(hashes: string[]): Promise<(TokenHolder | null)[]> {
    const distinct = [...new Set(hashes)];
    const holders = await this.database.call(useTokens, { hashes: distinct });
    const byHash = new Map(distinct.map((each, index) => [each, holders[index]!]));
    return hashes.map((each) => byHash.get(each) ?? null);
  }
}
