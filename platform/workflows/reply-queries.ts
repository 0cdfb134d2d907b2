import { numbers, type Session } from '../database/session.js';

/** The priority of a job that a running job is waiting for: above any that a caller can give. */
export const REPLY_PRIORITY = 1001;

/** How a job ended. The result is JSON. */
export type Reply = [
  id: number,
  state: 'succeeded' | 'failed' | 'cancelled',
  result: string | null,
  error: string | null,
];

/** The replies of those of these jobs that have ended. */
export function readReplies(session: Session, ids: readonly number[]): Promise<Reply[]> {
  return session.call('read_replies', numbers(ids));
}
