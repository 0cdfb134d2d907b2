import { StoreJobsError } from '../contract/errors.js';
import type { IJob } from '../contract/plugin.js';
import { isJob } from '../plugins/check-plugin.js';
import { jobTypeIdOf, loadPlugins, type PluginSource } from '../plugins/loader.js';
import { type JobType, type LoadedType, loadedType } from '../plugins/registry.js';
import { badOption } from '../support/checks.js';
import { isUuid, show } from '../support/text.js';

/** Checks and initializes a job's class or object, as `createPlatform` does. */
export async function loadJob(source: unknown): Promise<LoadedType> {
  const isCode = Object(source) === source && !(source instanceof URL);
  const [loaded] = isCode
    ? await loadPlugins([source as PluginSource], { baseFolder: '.', hostModule: {} })
    : [];
  if (loaded && isJob(loaded.plugin)) return loadedType(loaded.plugin, 1);
  throw badOption('job', "a job's class or object", source, 'invalid_plugin');
}

/** Finds the types that a run names. A bare type ID of another job is taken on trust, with any data. */
export function typeFinder(own: LoadedType): (ref: unknown) => JobType {
  const known = new Map<unknown, JobType>();

  function describe(ref: unknown): JobType {
    const id = jobTypeIdOf(ref);
    if (!isUuid(id)) {
      throw new StoreJobsError(
        'unknown_job_type',
        `${show(id ?? ref)} is not a job's class, object or type ID.`,
      );
    }
    if (id === own.id) return own;
    const named = typeof ref === 'function' ? new (ref as new () => object)() : ref;
    return loadedType((typeof named === 'string' ? { jobTypeId: id, name: id } : named) as IJob, 2);
  }

  return (ref) => {
    if (!known.has(ref)) known.set(ref, describe(ref));
    return known.get(ref)!;
  };
}
