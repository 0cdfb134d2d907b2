import { StoreJobsError } from '../contract/errors.js';
import type { IJob } from '../contract/plugin.js';
import type { Guests } from '../execution/isolation/guests.js';
import { typesNamed } from '../host/choose-types.js';
import { loadHostPlugins } from '../host/create-platform.js';
import type { Settings } from '../host/settings.js';
import { isJob } from '../plugins/check-plugin.js';
import { jobTypeIdOf } from '../plugins/find-plugins.js';
import type { PluginSource } from '../plugins/loader.js';
import { type JobType, type LoadedType, loadedType } from '../plugins/registry.js';
import { badOption } from '../support/checks.js';
import { isUuid, show } from '../support/text.js';

/** Checks and initializes a job as `createPlatform` does. `which` picks one from an isolated source that has several. */
export async function loadJob(
  source: unknown,
  which: unknown,
  settings: Settings,
): Promise<{ type: LoadedType; guests: Guests }> {
  const refusal = () =>
    badOption('job', "a job's class or object, or an isolated source", source, 'invalid_plugin');
  if (Object(source) !== source || source instanceof URL) throw refusal();
  const { plugins, guests } = await loadHostPlugins({ ...settings, plugins: [source as PluginSource] });
  const types = plugins.filter(isJob).map((job) => loadedType(job, 1));
  const [type, ...others] = which === undefined ? types : typesNamed(types, 'job', which, 'invalid_option');
  if (type === undefined) throw refusal();
  if (others.length === 0) return { type, guests };
  const names = types.map(({ name }) => `"${name}"`).join(', ');
  throw new StoreJobsError(
    'invalid_option',
    `The source has several jobs. Name one in the option "job": ${names}.`,
  );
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
