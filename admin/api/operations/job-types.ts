import { isStoreJobsError } from '../../../platform/contract/errors.js';
import { countHeldJobs, MOST_HELD_COUNTED } from '../../../platform/plugins/held-jobs.js';
import { listTypes, type StoredType } from '../../../platform/plugins/job-types.js';
import { type JobType, runsInProcess } from '../../../platform/plugins/registry.js';
import { flag, integer, list, output, pick, text } from '../json-schema.js';
import type { Call, Operation } from '../operation.js';
import { Problem } from '../problem.js';

/** The stored identity of a job type. */
export const JOB_TYPE_ID = text('The ID of a job type, as `GET /job-types` gives it.', {
  pattern: '^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$',
  examples: ['0b6f1c52-7d0e-4c0a-9a53-2f6f4f1d8e11'],
});

const JOB_TYPE = output(
  {
    jobTypeId: JOB_TYPE_ID,
    name: text(),
    description: text(),
    dataSchema: { type: ['object', 'null'], description: "The JSON Schema that a job's data must meet." },
    secretFields: list(text(), 'The fields of the data that answers mask.'),
    enabled: flag('False if the store has disabled the plugin. Its jobs are then held.'),
    heldJobs: integer(
      `How many jobs enabling the plugin would set going, counted up to ${MOST_HELD_COUNTED}.`,
    ),
    heldJobsCapped: flag('Whether that count stopped early, so that there may be more.'),
    served: flag('Whether any live job server runs it.'),
  },
  'JobType',
);

/** A job that recurs for the whole platform may touch every store, so no store's token can start one. */
function isForStores(type: StoredType): boolean {
  return !runsInProcess(type) && type.recurring?.scope !== 'platform';
}

/** The type, if a store's token may schedule it. */
export async function schedulableType({ core }: Call, jobTypeId: string): Promise<JobType> {
  try {
    const type = await core.registry.resolve(jobTypeId, core.database);
    if (isForStores(type)) return type;
  } catch (error) {
    if (!isStoreJobsError(error, 'unknown_job_type')) throw error;
  }
  throw new Problem(
    'unknown_job_type',
    `A store has no job type ${jobTypeId}. GET /job-types lists those it has.`,
  );
}

/** `GET /job-types`. */
export const listJobTypes: Operation = {
  name: 'listJobTypes',
  method: 'GET',
  path: '/job-types',
  summary: 'List the job types that can be scheduled',
  status: 200,
  answer: output({ jobTypes: list(JOB_TYPE) }),
  problems: [],
  async handle({ core, token }) {
    const rows = (await listTypes(core.database, token.tenantId)).filter(({ type }) => isForStores(type));
    const heldOf = await countHeldJobs(core.database, token.tenantId);
    return {
      jobTypes: rows.map(({ type, ...row }) =>
        pick(JOB_TYPE, { ...type, ...row, ...heldOf(type.no), jobTypeId: type.id }),
      ),
    };
  },
};
