import { StoreJobsError } from '../contract/errors.js';
import type { HeldJob } from '../worker/held-job.js';

/**
 * Fails a job for good if its data does not meet the schema that it is about to run with. Most data was checked
 * against that very schema when it was stored, and is not checked again. A publisher answers to no subscriber's
 * schema, and a schedule's data can be of any age.
 */
export function checkStoredData({ id, data, meta, lane: { served } }: HeldJob): void {
  const { name, dataProblem } = served.loaded;
  if (dataProblem === undefined) return;
  const isEvent = meta?.event !== undefined;
  const isChecked = id >= served.checkBelow && !isEvent && meta?.schedule === undefined;
  const problem = isChecked ? undefined : dataProblem(data);
  if (problem === undefined) return;
  const message = isEvent
    ? `The event's data is not valid for "${name}": ${problem}.`
    : `The job was stored under another dataSchema, and its data is not valid for this version of "${name}": ${problem}.`;
  throw Object.assign(new StoreJobsError('invalid_data', message), { retryable: false });
}
