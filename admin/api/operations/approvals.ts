import { Type } from 'typebox';
import { show } from '../../../platform/support/text.js';
import { MAX_COMMENT_LENGTH } from '../../actions/approvals.js';
import { input, orNull, pick, text, time } from '../json-schema.js';
import { defineOperation } from '../operation.js';
import { Problem } from '../problem.js';
import { found } from './get-job.js';
import { JOB_TYPE_ID } from './job-types.js';
import { STEP_NAME } from './step-schemas.js';

const APPROVAL = Type.Object(
  {
    jobId: Type.String(),
    jobTypeId: JOB_TYPE_ID,
    name: text("The name of the job's type."),
    step: STEP_NAME,
    question: Type.String(),
    askedAt: time(),
    until: time('When it times out.'),
  },
  { title: 'Approval' },
);

/** `GET /approvals`. */
export const listApprovals = defineOperation({
  name: 'listApprovals',
  method: 'GET',
  path: '/approvals',
  summary: 'List the open approvals, those of the oldest jobs first',
  query: Type.Partial(
    Type.Object({
      limit: Type.Integer({
        description: 'The most approvals on the page.',
        minimum: 1,
        maximum: 200,
        default: 50,
      }),
      cursor: text('The `next` of the page before.'),
    }),
  ),
  answer: Type.Object({
    approvals: Type.Array(APPROVAL),
    next: orNull(text('The `cursor` of the next page, if there is one.')),
  }),
  problems: ['invalid_option'],
  async handle({ store, input: { cursor, limit } }) {
    const { approvals, next = null } = await store.approvals.list({ cursor, limit: limit! });
    return { approvals: approvals.map((approval) => pick(APPROVAL, approval)), next };
  },
});

/** `POST /jobs/{id}/decide`. */
export const decideApproval = defineOperation({
  name: 'decideApproval',
  method: 'POST',
  path: '/jobs/{id}/decide',
  summary: 'Approve or reject what a job has asked',
  description:
    'Needs the right `see`, and a token that may change things. The job is told that the token decided.',
  body: input(
    { step: STEP_NAME, approved: Type.Boolean() },
    {
      comment: Type.String({
        description: 'For the job, its page and the audit trail.',
        maxLength: MAX_COMMENT_LENGTH,
      }),
    },
  ),
  answer: Type.Object(
    { id: Type.String(), step: STEP_NAME, approved: Type.Boolean() },
    { title: 'Decision' },
  ),
  problems: ['unknown_job', 'unknown_step', 'wrong_state', 'invalid_option'],
  handle: ({ id, input: { step, ...answer }, change }) =>
    change(async ({ approvals }) => {
      if (found(id, await approvals.decide(id, step, answer))) return { id, step, approved: answer.approved };
      const why = 'It has been decided, has timed out, or its job has ended.';
      throw new Problem('wrong_state', `The approval ${show(step)} of job ${id} is no longer open. ${why}`);
    }),
});
