import { decodeData } from '../queue/large-data.js';
import { allSecrets, type StepSecrets } from '../queue/step-secrets.js';

/** What `error_to_mask` gives. The job's data comes along only if it has secret fields. */
export interface ErrorToMask {
  message: string | null;
  secretFields: string[];
  stepSecrets: StepSecrets | null;
  data: string | null;
}

/** An error as its job's page shows it. It may have been stored before a field became secret. */
export function maskError(error: ErrorToMask | null): string | undefined {
  if (!error?.message) return undefined;
  const { message, secretFields, stepSecrets, data } = error;
  return allSecrets(decodeData(data ?? '{}'), secretFields, stepSecrets ?? []).mask(message);
}
