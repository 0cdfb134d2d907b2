import type { JobMeta } from '../../queue/job-meta.js';
import { decodeData } from '../../queue/large-data.js';
import { Secrets } from '../../support/secrets.js';
import type { SteppedJob } from './step-host.js';
import type { StoredStep } from './step-store.js';

/** The secrets in the event that has answered a wait: the fields that its subscribers, or the waiting job, call so. */
export function secretsOfEvent(
  { result, data }: Pick<StoredStep, 'result' | 'data'>,
  { served, meta }: SteppedJob,
): Secrets {
  if (result === null) return Secrets.NONE;
  const { secretFields: ofEvent = [] } = JSON.parse(result) as JobMeta;
  const fields = [...served.secretFields, ...(meta?.secretFields ?? []), ...ofEvent];
  return fields.length === 0 ? Secrets.NONE : Secrets.of(decodeData(data!), fields);
}
