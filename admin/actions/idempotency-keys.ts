import { defineRoutine } from '../../platform/database/define-routine.js';
import type { Session } from '../../platform/database/session.js';

/** A request to the HTTP API that came with an idempotency key. */
export interface KeyedRequest {
  tenantId: string;
  key: string;
  /** Tells this request from others with the same key. */
  fingerprint: string;
}

/** What a key was first used for. */
export interface StoredAnswer {
  fingerprint: string;
  answer: object;
}

const KEYS = { tenants: 'text[]', keys: 'text[]' } as const;
const answersOf = defineRoutine('find_answers', KEYS).returning<(StoredAnswer | null)[]>();
const claim = defineRoutine('claim_idempotency_keys', KEYS).returning<boolean[]>();
const store = defineRoutine('store_answers', {
  ...KEYS,
  fingerprints: 'text[]',
  answers: 'text of JSON lines',
}).returning<unknown>();

function keysOf(requests: readonly KeyedRequest[]) {
  return {
    tenants: requests.map((request) => request.tenantId),
    keys: requests.map((request) => request.key),
  };
}

/** What is stored under each request's key, or null. */
export function findAnswers(
  session: Session,
  requests: readonly KeyedRequest[],
): Promise<(StoredAnswer | null)[]> {
  return session.call(answersOf, keysOf(requests));
}

/** Whether each key is unused, and is now held until the session's transaction ends. */
export function claimKeys(session: Session, requests: readonly KeyedRequest[]): Promise<boolean[]> {
  return session.call(claim, keysOf(requests));
}

/** Call it in the transaction that claimed the keys and did the work. */
export async function storeAnswers(
  session: Session,
  requests: readonly KeyedRequest[],
  answers: readonly object[],
): Promise<void> {
  const fingerprints = requests.map((request) => request.fingerprint);
  await session.call(store, { ...keysOf(requests), fingerprints, answers });
}
