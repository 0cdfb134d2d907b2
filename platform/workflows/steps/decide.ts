import { StoreJobsError } from '../../contract/errors.js';
import type { Decision } from '../../contract/steps.js';
import { defineRoutine } from '../../database/define-routine.js';
import type { Session } from '../../database/session.js';
import { untilUnlocked } from '../../database/until-unlocked.js';
import { existingJobs } from '../../queue/find-job.js';
import { checkStepName } from '../../queue/job-steps.js';
import { badOption, checkOptionNames } from '../../support/checks.js';
import { isLabel, show } from '../../support/text.js';

const MAX_NAME_LENGTH = 300;
export const MAX_COMMENT_LENGTH = 2000;

const decideApproval = defineRoutine('decide_approval', {
  tenantId: 'tenant',
  id: 'bigint',
  name: 'text',
  decision: 'text',
}).returningWithHints<{ outcome: 'decided' | 'closed' | 'locked' | null }>();

/** A decision as it is stored. `reset_steps` relies on `approved` coming first. */
export function decisionJson(decision: Decision): string {
  checkOptionNames(decision, ['approved', 'by', 'comment']);
  const { approved, by, comment } = decision;
  if (typeof approved !== 'boolean') throw badOption('approved', 'true or false', approved);
  if (!isLabel(by, MAX_NAME_LENGTH))
    throw badOption('by', `a name of at most ${MAX_NAME_LENGTH} characters`, by);
  if (comment !== undefined && (typeof comment !== 'string' || comment.length > MAX_COMMENT_LENGTH)) {
    throw badOption('comment', `text of at most ${MAX_COMMENT_LENGTH} characters`, comment);
  }
  return JSON.stringify({ approved, by, comment });
}

/** Answers an approval. False if it is no longer open, or the store has no such job. */
export async function decide(
  session: Session,
  tenantId: string,
  id: number,
  name: string,
  decision: Decision,
) {
  const call = { tenantId, id, name: checkStepName('name', name), decision: decisionJson(decision) };
  const outcome = await untilUnlocked(async () => {
    const answer = await session.call(decideApproval, call);
    return answer.outcome === 'locked' ? undefined : answer.outcome;
  });
  if (outcome !== null) return outcome === 'decided';
  if ((await session.call(existingJobs, { tenantId, ids: [id] })).length === 0) return false;
  throw new StoreJobsError('unknown_step', `Job ${id} has not asked for an approval named ${show(name)}.`);
}
