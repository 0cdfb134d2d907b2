import { decodeData } from '../queue/large-data.js';
import { Secrets } from '../support/secrets.js';

/** What `error_to_mask` gives. The job's data comes along only if it has secret fields. */
export interface ErrorToMask {
  message: string | null;
  secretFields: string[];
  data: string | null;
}

/** An error as its job's page shows it. It may have been stored before a field became secret. */
export function maskError(error: ErrorToMask | null): string | undefined {
  if (!error?.message) return undefined;
  const { message, secretFields, data } = error;
  return data === null ? message : Secrets.of(decodeData(data), secretFields).mask(message);
}
