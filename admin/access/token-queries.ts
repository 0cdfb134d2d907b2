import { defineRoutine } from '../../platform/database/define-routine.js';
import type { Queryable } from '../../platform/database/session.js';

/** A token of the HTTP API. Its secret is not stored. */
export interface ApiToken {
  id: number;
  tenantId: string;
  name: string;
  readOnly: boolean;
  /** The secret's last four characters. */
  ending: string;
  createdAt: Date;
  /** To the minute. */
  lastUsedAt: Date | null;
}

/** Whom a secret stands for, and what it allows. */
export type TokenHolder = Pick<ApiToken, 'id' | 'tenantId' | 'name' | 'readOnly'>;

const COLUMNS = `
  t.id, store.id AS "tenantId", t.name, t.read_only AS "readOnly", t.ending, t.created_at AS "createdAt",
  t.last_used_at AS "lastUsedAt"`;

/** `undefined` for an unknown store. */
export async function addToken(
  database: Queryable,
  token: Pick<ApiToken, 'tenantId' | 'name' | 'readOnly' | 'ending'> & { secretHash: string },
): Promise<ApiToken | undefined> {
  const [added] = await database.query<ApiToken>(
    `WITH t AS (
       INSERT INTO storejobs.api_tokens (tenant, name, read_only, secret_hash, ending)
       SELECT no, $2, $3, $4, $5 FROM storejobs.tenants WHERE id = $1
       RETURNING *
     )
     SELECT ${COLUMNS} FROM t JOIN storejobs.tenants store ON store.no = t.tenant`,
    [token.tenantId, token.name, token.readOnly, token.secretHash, token.ending],
  );
  return added;
}

/** Oldest first. */
export function listTokens(database: Queryable, tenantId: string): Promise<ApiToken[]> {
  return database.query<ApiToken>(
    `SELECT ${COLUMNS} FROM storejobs.api_tokens t JOIN storejobs.tenants store ON store.no = t.tenant
     WHERE store.id = $1
     ORDER BY t.id`,
    [tenantId],
  );
}

/** `undefined` if the store has no such token. */
export async function deleteToken(
  database: Queryable,
  tenantId: string,
  id: number,
): Promise<ApiToken | undefined> {
  const [deleted] = await database.query<ApiToken>(
    `DELETE FROM storejobs.api_tokens t USING storejobs.tenants store
     WHERE store.no = t.tenant AND store.id = $1 AND t.id = $2::bigint
     RETURNING ${COLUMNS}`,
    [tenantId, id],
  );
  return deleted;
}

/** The token of each hash, or null. Notes that they have been used. */
export const useTokens = defineRoutine('use_api_tokens', { hashes: 'text[]' }).returning<
  (TokenHolder | null)[]
>();
