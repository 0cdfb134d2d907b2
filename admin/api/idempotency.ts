import { hash } from 'node:crypto';
import type { Session } from '../../platform/database/session.js';
import { untilUnlocked } from '../../platform/database/until-unlocked.js';
import { Batcher } from '../../platform/support/batcher.js';
import { findAnswers, type KeyedRequest, type StoredAnswer } from './idempotency-keys.js';
import { Problem } from './problem.js';
import { Turns } from './turns.js';

/** What an idempotency key looks like. */
export const KEY_SCHEMA = { type: 'string', minLength: 1, maxLength: 255, pattern: '^[ -~]*$' };

/** Thrown by a write that has stored nothing, because another process holds its key or has just used it. */
export class KeyTaken extends Error {
  constructor() {
    super('Another request has the same idempotency key.');
  }
}

/** The refusal of a key that another request has had. */
export function keyReused(): Problem {
  return new Problem(
    'idempotency_key_reused',
    'This Idempotency-Key has been used for a different request. Give each request a key of its own.',
  );
}

/** One spelling for each JSON value. A string is given by its length, as escaping it would take far longer. */
function canonical(value: unknown): string {
  if (typeof value === 'string') return `${value.length}"${value}`;
  if (typeof value !== 'object' || value === null) return `${JSON.stringify(value)};`;
  if (Array.isArray(value)) return `[${value.map(canonical).join('')}]`;
  const fields = value as Record<string, unknown>;
  const names = Object.keys(fields).sort();
  return `{${names.map((name) => canonical(name) + canonical(fields[name])).join('')}}`;
}

/** The order of fields and the white space between them make no difference to it. */
export function fingerprintOf(operation: string, id: string, input: unknown): string {
  // UTF-8 would make all halves of surrogate pairs alike.
  return hash('sha256', Buffer.from(canonical([operation, id, input]), 'utf16le'), 'base64url');
}

/** Gives a repeated request the answer that the first one got. Only successes are remembered. */
export class Idempotency {
  private readonly lookUps: Batcher<KeyedRequest, StoredAnswer | null>;
  private readonly turns = new Turns();

  constructor(database: Session) {
    this.lookUps = new Batcher((requests) => findAnswers(database, requests), { max: 500, sizeOf: () => 1 });
  }

  /** `work` must claim the key and store its answer in the transaction of its change, or throw `KeyTaken`. */
  once(request: KeyedRequest, work: () => Promise<object>): Promise<{ answer: object; isReplay: boolean }> {
    // A claim keeps other transactions out, but not a repeat that shares this process's own.
    return this.turns.take(`${request.tenantId}\n${request.key}`, () =>
      untilUnlocked(() => this.attempt(request, work)),
    );
  }

  private async attempt(request: KeyedRequest, work: () => Promise<object>) {
    const earlier = await this.lookUps.add(request);
    if (earlier?.fingerprint === request.fingerprint) return { answer: earlier.answer, isReplay: true };
    if (earlier) throw keyReused();
    try {
      return { answer: await work(), isReplay: false };
    } catch (error) {
      if (error instanceof KeyTaken) return undefined;
      throw error;
    }
  }
}
