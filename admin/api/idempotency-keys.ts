import { lines, type Session } from '../../platform/database/session.js';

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

function keysOf(requests: readonly KeyedRequest[]): string[][] {
  return [requests.map((request) => request.tenantId), requests.map((request) => request.key)];
}

/** What is stored under each request's key, or null. */
export function findAnswers(
  session: Session,
  requests: readonly KeyedRequest[],
): Promise<(StoredAnswer | null)[]> {
  return session.call('find_answers', ...keysOf(requests));
}

/** Whether each key is unused, and is now held until the session's transaction ends. */
export function claimKeys(session: Session, requests: readonly KeyedRequest[]): Promise<boolean[]> {
  return session.call('claim_idempotency_keys', ...keysOf(requests));
}

/** Call it in the transaction that claimed the keys and did the work. */
export async function storeAnswers(
  session: Session,
  requests: readonly KeyedRequest[],
  answers: readonly object[],
): Promise<void> {
  await session.call(
    'store_answers',
    ...keysOf(requests),
    requests.map((request) => request.fingerprint),
    lines(answers.map((answer) => JSON.stringify(answer))),
  );
}
