import { Type } from 'typebox';
import { MERCHANT_RIGHTS } from '../../../platform/contract/merchant-rights.js';
import { MOST_HELD_COUNTED } from '../../actions/plugins.js';
import { flag, integer, oneOf, orNull, pick } from '../json-schema.js';
import { defineOperation } from '../operation.js';

/** The stored identity of a job type. */
export const JOB_TYPE_ID = Type.String({
  description: 'The ID of a job type, as `GET /job-types` gives it.',
  pattern: '^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$',
  examples: ['0b6f1c52-7d0e-4c0a-9a53-2f6f4f1d8e11'],
});

const JOB_TYPE = Type.Object(
  {
    jobTypeId: JOB_TYPE_ID,
    name: Type.String(),
    description: Type.String(),
    dataSchema: orNull(
      Type.Unsafe<object>({ type: 'object', description: "The JSON Schema that a job's data must meet." }),
    ),
    dataVersion: integer(
      'The version of that shape. Send it with each job, so that later versions upgrade your data.',
    ),
    files: orNull(
      Type.Unsafe<object>({
        type: 'object',
        description:
          'By name, the files that it asks for. Each may have `title`, `description`, `accept` and `required`.',
      }),
    ),
    secretFields: Type.Array(Type.String(), { description: 'The fields of the data that answers mask.' }),
    rights: Type.Array(oneOf(MERCHANT_RIGHTS), {
      description: 'What this token may do with it. Scheduling a job needs `run`.',
    }),
    enabled: flag('False if the store has disabled the plugin. Its jobs are then held.'),
    heldJobs: integer(
      `How many jobs enabling the plugin would set going, counted up to ${MOST_HELD_COUNTED}.`,
    ),
    heldJobsCapped: flag('Whether that count stopped early, so that there may be more.'),
    served: flag('Whether any live job server runs it.'),
  },
  { title: 'JobType' },
);

/** `GET /job-types`. */
export const listJobTypes = defineOperation({
  name: 'listJobTypes',
  method: 'GET',
  path: '/job-types',
  summary: 'List the job types that the token can see',
  answer: Type.Object({ jobTypes: Type.Array(JOB_TYPE) }),
  async handle({ store }) {
    const queued = (await store.plugins.list()).filter((type) => type.isQueued);
    return { jobTypes: queued.map((type) => pick(JOB_TYPE, { ...type, jobTypeId: type.id })) };
  },
});
