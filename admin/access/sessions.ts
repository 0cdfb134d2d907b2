import { hash, randomBytes } from 'node:crypto';
import type { Queryable } from '../../platform/database/session.js';
import { storableText } from '../../platform/support/text.js';
import { verifyPassword } from './passwords.js';
import * as stored from './session-queries.js';
import { findUser, type User } from './user-queries.js';
import { loginOf } from './users.js';

/** How long a login lasts. */
export const SESSION_MS = 24 * 3_600_000;
const WINDOW_MS = 15 * 60_000;
const LONGEST_LOGIN = 1000;

/** How an attempt to log in ended. */
export type LoginResult =
  { outcome: 'accepted'; token: string } | { outcome: 'refused' } | { outcome: 'throttled'; waitMs: number };

const digest = (text: string) => hash('sha256', text);

/** Logins to the standalone admin. They live in the database, so ending one takes effect on every node at once. */
export class Sessions {
  constructor(private readonly database: Queryable) {}

  /** Attempts are counted before the password is checked, so that many at once get no further than one by one. */
  async logIn(name: string, password: string, address: string): Promise<LoginResult> {
    const login = storableText(loginOf(name), LONGEST_LOGIN);
    const found = await findUser(this.database, login);
    // Guesses are counted against one password, so a new password lifts the user's lockouts at every address.
    const account = `${login} ${found?.passwordHash ?? ''}`;
    // Narrowest first: what one limit refuses is not counted by the next, so one address cannot lock a user out.
    const limits = [
      { key: digest(`pair ${address} ${account}`), most: 5, forgiven: 5 },
      { key: digest(`address ${address}`), most: 50, forgiven: 1 },
      { key: digest(`user ${account}`), most: 100, forgiven: 1 },
    ];
    for (const { key, most } of limits) {
      const { count, leftMs } = await stored.countAttempt(this.database, key, WINDOW_MS);
      if (count > most) return { outcome: 'throttled', waitMs: leftMs };
    }

    const isRight = await verifyPassword(password, found?.passwordHash);
    if (found === undefined || !isRight) return { outcome: 'refused' };

    for (const { key, forgiven } of limits) await stored.forgiveAttempts(this.database, key, forgiven);
    const token = randomBytes(32).toString('base64url');
    await stored.openSession(this.database, {
      userId: found.user.id,
      passwordHash: found.passwordHash,
      tokenHash: digest(token),
      lifetimeMs: SESSION_MS,
    });
    return { outcome: 'accepted', token };
  }

  userOf(token: string): Promise<User | undefined> {
    return stored.userOfSession(this.database, digest(token));
  }

  logOut(token: string): Promise<void> {
    return stored.closeSession(this.database, digest(token));
  }
}
