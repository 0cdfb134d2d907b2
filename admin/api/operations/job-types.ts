import { MOST_HELD_COUNTED } from '../../actions/plugins.js';
import { flag, integer, list, output, pick, text } from '../json-schema.js';
import type { Operation } from '../operation.js';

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

/** `GET /job-types`. */
export const listJobTypes: Operation = {
  name: 'listJobTypes',
  method: 'GET',
  path: '/job-types',
  summary: 'List the job types that can be scheduled',
  status: 200,
  answer: output({ jobTypes: list(JOB_TYPE) }),
  problems: [],
  async handle({ store }) {
    const queued = (await store.plugins.list()).filter((type) => type.isQueued);
    return { jobTypes: queued.map((type) => pick(JOB_TYPE, { ...type, jobTypeId: type.id })) };
  },
};
