import { StoreJobsError } from '../../platform/contract/errors.js';
import type { Count } from '../../platform/contract/job-list.js';
import type { Decision } from '../../platform/contract/steps.js';
import { defineRoutine } from '../../platform/database/define-routine.js';
import { decodeData } from '../../platform/queue/large-data.js';
import { allSecrets, type StepSecrets } from '../../platform/queue/step-secrets.js';
import { badOption } from '../../platform/support/checks.js';
import { show, storableText } from '../../platform/support/text.js';
import { decide, MAX_COMMENT_LENGTH } from '../../platform/workflows/steps/decide.js';
import type { ActionContext } from './context.js';
import { labelOf } from './jobs.js';
import { findJobAndStep, type StepRef } from './steps.js';

export { MAX_COMMENT_LENGTH };

const MOST_COUNTED = 1000;
const LONGEST_NAME = 300;

/** A question that a job has asked, and that can still be answered. */
export interface Approval {
  jobId: string;
  jobTypeId: string;
  /** Of the job's type. */
  name: string;
  step: string;
  /** The step's number. */
  no: number;
  question: string;
  askedAt: Date;
  until: Date;
}

type ApprovalRow = Omit<Approval, 'askedAt' | 'until'> & {
  askedAt: number;
  until: number;
  secretFields: string[];
  stepSecrets: StepSecrets;
  data: string | null;
};

const STORE = { tenantId: 'tenant', hidden: 'int[]' } as const;
const countApprovals = defineRoutine('count_approvals', { ...STORE, most: 'int' }).returning<number>();
const listApprovals = defineRoutine('list_approvals', {
  ...STORE,
  afterJob: 'bigint',
  afterNo: 'int',
  limit: 'int',
}).returning<ApprovalRow[]>();

function approvalFrom({ secretFields, stepSecrets, data, ...row }: ApprovalRow): Approval {
  const { mask } = allSecrets(decodeData(data ?? '{}'), secretFields, stepSecrets);
  const [askedAt, until] = [new Date(row.askedAt), new Date(row.until)];
  return { ...row, step: mask(row.step), question: mask(row.question), askedAt, until };
}

function positionOf(cursor: string) {
  const [, job, no] = /^(\d{1,15})-(\d{1,9})$/.exec(cursor || '0-0') ?? [];
  if (job === undefined) throw badOption('cursor', 'the "next" of an earlier page', cursor);
  return { afterJob: Number(job), afterNo: Number(no) };
}

/** The approvals that a store's jobs wait for. Those of types that the actor may not see leave no trace. */
export function approvalActions(context: ActionContext) {
  const { actor, database, tenantId } = context;
  const store = async () => ({ tenantId, hidden: await context.hiddenTypes() });

  return {
    async count(): Promise<Count> {
      const found = await database.call(countApprovals, { ...(await store()), most: MOST_COUNTED + 1 });
      return { value: Math.min(found, MOST_COUNTED), isExact: found <= MOST_COUNTED };
    },

    /** Those of the oldest jobs first. */
    async list({ cursor = '', limit }: { cursor?: string | undefined; limit: number }) {
      const rows = await database.call(listApprovals, {
        ...(await store()),
        ...positionOf(cursor),
        limit: limit + 1,
      });
      const last = rows.length > limit ? rows[limit - 1] : undefined;
      return { approvals: rows.slice(0, limit).map(approvalFrom), next: last && `${last.jobId}-${last.no}` };
    },

    /** Answers in the actor's name. False if it is no longer open, and `undefined` if the store has no such job. */
    async decide(id: string, ref: StepRef, answer: Omit<Decision, 'by'>) {
      const record = context.beginSteps('admin');
      const found = await findJobAndStep(context, id, ref);
      if (found === undefined) return undefined;
      const { job, step, mask } = found;
      if (step?.kind !== 'approval')
        throw new StoreJobsError(
          'unknown_step',
          `Job ${job.id} has not asked for an approval named ${show(ref)}.`,
        );

      const { approved } = answer;
      const comment = storableText(answer.comment ?? '', Infinity).trim() || undefined;
      // A host may give its users any name.
      const by =
        storableText(actor.name, LONGEST_NAME)
          .replace(/\p{Cc}/gu, ' ')
          .trim() || actor.role;
      return database.atomically(async (transaction) => {
        if (!(await decide(transaction, tenantId, Number(job.id), step.name, { approved, by, comment })))
          return false;
        await record(transaction, {
          action: approved ? 'approval.approve' : 'approval.reject',
          subject: labelOf(job),
          before: { question: mask(step.question!) },
          after: { comment: mask(comment) },
          jobTypeIds: [job.jobTypeId],
        });
        return true;
      });
    },
  };
}
