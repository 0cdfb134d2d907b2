import type { Dictionary } from '../contract/dictionary.js';
import { Secrets } from '../support/secrets.js';

/** What `step_secrets` gives. */
export type StepSecrets = readonly (readonly [field: string, value: string | null])[];

/** All that must be masked in a job's texts: its own secrets, and those that its steps have brought in. */
export function allSecrets(data: Dictionary, ownFields: readonly string[], ofSteps: StepSecrets) {
  const fields = [...new Set([...ownFields, ...ofSteps.map(([field]) => field)])];
  const secrets = Secrets.of(data, fields).and(Secrets.ofValues(ofSteps.flatMap(([, value]) => value ?? [])));
  return { fields, mask: <Text extends string | undefined>(text: Text) => text && secrets.mask(text) };
}
