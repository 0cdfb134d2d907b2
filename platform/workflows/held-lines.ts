import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';

const skip = defineRoutine('skip_job', { tenantId: 'tenant', id: 'bigint' }).returningHints();

/** Lets the jobs behind a failed one go on. False unless it was holding up its line. */
export async function skipJob(session: Session, tenantId: string, id: number): Promise<boolean> {
  return (await session.call(skip, { tenantId, id })) !== null;
}
