import { hash, randomBytes } from 'node:crypto';
import type { Queryable } from '../../platform/database/session.js';
import { storableText } from '../../platform/support/text.js';
import { verifyPassword } from './passwords.js';
import { findUser, type User, USER_COLUMNS, USERS } from './user-queries.js';
import { loginOf } from './users.js';

/** How long a login lasts. */
export const SESSION_MS = 24 * 3_600_000;
const WINDOW_MS = 15 * 60_000;
const LONGEST_LOGIN = 1000;

/** How an attempt to log in ended. */
export type LoginResult =
  { outcome: 'accepted'; token: string } | { outcome: 'refused' } | { outcome: 'throttled'; waitMs: number };

const digest = (text: string) => hash('sha256', text);

/**
 * Counts an attempt to log in. Returns how many the key has had in its window, and when that ends. The window goes by
 * the database's clock. With rate-limiter-flexible it would go by each node's, and one that is ahead would reset it.
 */
const COUNT_ATTEMPT = `
  INSERT INTO storejobs.login_attempts AS a VALUES ($1, 1, now() + $2 * interval '1 ms')
  ON CONFLICT (key) DO UPDATE
  SET count = CASE WHEN a.expires_at < now() THEN 1 ELSE a.count + 1 END,
      expires_at = CASE WHEN a.expires_at < now() THEN excluded.expires_at ELSE a.expires_at END
  RETURNING count, date_part('epoch', expires_at - now()) * 1000 AS "leftMs"`;

const FORGIVE_ATTEMPTS = 'UPDATE storejobs.login_attempts SET count = greatest(count - $2, 0) WHERE key = $1';

/** Opens nothing if the user has been removed, or given another password, since that hash was read. */
const OPEN_SESSION = `
  WITH expired AS (
    DELETE FROM storejobs.user_sessions WHERE user_id = $1 AND expires_at < now()
  ), known AS (
    UPDATE storejobs.users SET last_login_at = now() WHERE id = $1 AND password_hash = $2 RETURNING id
  )
  INSERT INTO storejobs.user_sessions SELECT $3, id, now() + $4 * interval '1 ms' FROM known`;

/** Logins to the standalone admin. They live in the database, so ending one takes effect on every node at once. */
export class Sessions {
  constructor(private readonly database: Queryable) {}

  /** Attempts are counted before the password is checked, so that many at once get no further than one by one. */
  async logIn(name: string, password: string, address: string): Promise<LoginResult> {
    const { database } = this;
    const login = storableText(loginOf(name), LONGEST_LOGIN);
    const found = await findUser(database, login);
    // Guesses are counted against one password, so a new password lifts the user's lockouts at every address.
    const account = `${login} ${found?.passwordHash ?? ''}`;
    // Narrowest first: what one limit refuses is not counted by the next, so one address cannot lock a user out.
    const limits = [
      { key: digest(`pair ${address} ${account}`), most: 5, forgiven: 5 },
      { key: digest(`address ${address}`), most: 50, forgiven: 1 },
      { key: digest(`user ${account}`), most: 100, forgiven: 1 },
    ];
    for (const { key, most } of limits) {
      const [tried] = await database.query<{ count: number; leftMs: number }>(COUNT_ATTEMPT, [
        key,
        WINDOW_MS,
      ]);
      if (tried!.count > most) return { outcome: 'throttled', waitMs: tried!.leftMs };
    }

    const isRight = await verifyPassword(password, found?.passwordHash);
    if (found === undefined || !isRight) return { outcome: 'refused' };

    for (const { key, forgiven } of limits) await database.query(FORGIVE_ATTEMPTS, [key, forgiven]);
    const token = randomBytes(32).toString('base64url');
    await database.query(OPEN_SESSION, [found.user.id, found.passwordHash, digest(token), SESSION_MS]);
    return { outcome: 'accepted', token };
  }

  /** `undefined` once the session has ended. */
  async userOf(token: string): Promise<User | undefined> {
    const [user] = await this.database.query<User>(
      `SELECT ${USER_COLUMNS} FROM ${USERS} JOIN storejobs.user_sessions s ON s.user_id = u.id
       WHERE s.token_hash = $1 AND s.expires_at > now()`,
      [digest(token)],
    );
    return user;
  }

  async logOut(token: string): Promise<void> {
    await this.database.query('DELETE FROM storejobs.user_sessions WHERE token_hash = $1', [digest(token)]);
  }
}
