import type { Queryable } from '../../platform/database/session.js';
import { type User, USER_COLUMNS, USERS } from './user-queries.js';

/** Opens nothing if the user has been removed, or given another password, since that hash was read. */
export async function openSession(
  database: Queryable,
  session: { userId: number; passwordHash: string; tokenHash: string; lifetimeMs: number },
): Promise<void> {
  await database.query(
    `WITH expired AS (
       DELETE FROM storejobs.user_sessions WHERE user_id = $1 AND expires_at < now()
     ), known AS (
       UPDATE storejobs.users SET last_login_at = now() WHERE id = $1 AND password_hash = $2 RETURNING id
     )
     INSERT INTO storejobs.user_sessions SELECT $3, id, now() + $4 * interval '1 ms' FROM known`,
    [session.userId, session.passwordHash, session.tokenHash, session.lifetimeMs],
  );
}

/** `undefined` once the session has ended. */
export async function userOfSession(database: Queryable, tokenHash: string): Promise<User | undefined> {
  const [user] = await database.query<User>(
    `SELECT ${USER_COLUMNS} FROM ${USERS} JOIN storejobs.user_sessions s ON s.user_id = u.id
     WHERE s.token_hash = $1 AND s.expires_at > now()`,
    [tokenHash],
  );
  return user;
}

/** Ends a session on every node. */
export async function closeSession(database: Queryable, tokenHash: string): Promise<void> {
  await database.query('DELETE FROM storejobs.user_sessions WHERE token_hash = $1', [tokenHash]);
}

/**
 * Counts an attempt to log in. Returns how many the key has had in its window, and when that ends. The window goes by
 * the database's clock. With rate-limiter-flexible it would go by each node's, and one that is ahead would reset it.
 */
export async function countAttempt(
  database: Queryable,
  key: string,
  windowMs: number,
): Promise<{ count: number; leftMs: number }> {
  const [row] = await database.query<{ count: number; leftMs: number }>(
    `INSERT INTO storejobs.login_attempts AS a VALUES ($1, 1, now() + $2 * interval '1 ms')
     ON CONFLICT (key) DO UPDATE
     SET count = CASE WHEN a.expires_at < now() THEN 1 ELSE a.count + 1 END,
         expires_at = CASE WHEN a.expires_at < now() THEN excluded.expires_at ELSE a.expires_at END
     RETURNING count, date_part('epoch', expires_at - now()) * 1000 AS "leftMs"`,
    [key, windowMs],
  );
  return row!;
}

/** Takes this many attempts off a key's count. */
export async function forgiveAttempts(database: Queryable, key: string, count: number): Promise<void> {
  await database.query('UPDATE storejobs.login_attempts SET count = greatest(count - $2, 0) WHERE key = $1', [
    key,
    count,
  ]);
}
