import type { Dictionary } from '../contract/dictionary.js';
import { finalError } from '../contract/errors.js';
import type { LoadedType } from '../plugins/registry.js';
import { shapeProblem } from '../queue/data-checker.js';
import type { JobMeta } from '../queue/job-meta.js';
import { inCleanContext } from './clean-context.js';
import { isElsewhere, RUNS_ELSEWHERE } from './elsewhere.js';
import { LazyJobData, type Run } from './job-data.js';

/** The version of a job's data, if the loaded plugin has to upgrade it. */
export function outdatedVersion(type: LoadedType, meta: JobMeta | undefined): number | undefined {
  // The runs of a plugin's own schedule have no data, which suits every version.
  if (type.dataVersion === 1 || meta?.schedule === type.id) return undefined;
  const version = meta?.dataVersion ?? 1;
  return version < type.dataVersion ? version : undefined;
}

/**
 * The job's data in today's shape, checked. What is stored stays as it is, so that the code before can still run the job
 * after a rollback. A plugin with no `upgradeData` takes old data as it is.
 */
export async function upgradeData<Job extends Run>(
  { plugin, name, dataVersion, dataProblem }: LoadedType,
  jobData: LazyJobData<Job>,
  fromVersion: number,
): Promise<Dictionary> {
  const data: unknown = await inCleanContext(() => {
    LazyJobData.clockOf(jobData)?.enter();
    if (plugin.upgradeData === undefined) return jobData.data;
    if (isElsewhere(plugin)) return plugin[RUNS_ELSEWHERE].upgradeData(jobData, fromVersion);
    return plugin.upgradeData(jobData.data, fromVersion);
  });
  const problem = shapeProblem(data) ?? dataProblem?.(data);
  if (problem === undefined) return data as Dictionary;
  const how = plugin.upgradeData
    ? 'What upgradeData made of it'
    : 'The plugin has no upgradeData, and the data';
  const message = `The job's data is of version ${fromVersion}. ${how} is not valid for version ${dataVersion} of "${name}": ${problem}.`;
  throw finalError('invalid_data', message);
}
