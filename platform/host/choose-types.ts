import { type ErrorCode, StoreJobsError } from '../contract/errors.js';
import { jobTypeIdOf } from '../plugins/find-plugins.js';
import type { LoadedType } from '../plugins/registry.js';
import { badOption } from '../support/checks.js';
import { show } from '../support/text.js';

/** The loaded types that a class, object, type ID or name stands for. Throws if there is none. */
export function typesNamed(loaded: readonly LoadedType[], option: string, ref: unknown, code: ErrorCode) {
  const id = jobTypeIdOf(ref);
  const found = loaded.filter((type) => type.id === id || type.name === ref);
  if (found.length > 0) return found;
  const known = loaded.map(({ name }) => `"${name}"`).join(', ') || 'none';
  throw new StoreJobsError(
    code,
    `"${option}" names ${show(ref)}, which is not a job loaded here. Those are: ${known}.`,
  );
}

/** The loaded types that a node is to run. */
export function chooseTypes(
  loaded: readonly LoadedType[],
  { only, except = [] }: { only?: unknown; except?: unknown },
): LoadedType[] {
  const code = 'invalid_config';
  const named = (option: string, refs: unknown) => {
    if (!Array.isArray(refs)) throw badOption(option, 'an array of jobs', refs, code);
    return refs.flatMap((ref) => typesNamed(loaded, option, ref, code));
  };
  const wanted = only === undefined ? loaded : named('only', only);
  if (only !== undefined && wanted.length === 0) throw badOption('only', 'at least one job', only, code);
  const unwanted = named('except', except);
  return loaded.filter((type) => wanted.includes(type) && !unwanted.includes(type));
}
