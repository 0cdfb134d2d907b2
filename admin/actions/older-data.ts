// Data that is edited is saved under today's `dataVersion`, so an editor must start from today's shape.
import type { Dictionary } from '../../platform/contract/dictionary.js';
import { inCleanContext } from '../../platform/execution/clean-context.js';
import { isElsewhere } from '../../platform/execution/elsewhere.js';
import type { LoadedType } from '../../platform/plugins/registry.js';
import { shapeProblem } from '../../platform/queue/data-checker.js';
import { MASK } from '../../platform/support/secrets.js';
import { endsWithin } from '../../platform/support/time.js';
import type { ActionContext } from './context.js';

const UPGRADE_TIMEOUT_MS = 5000;

/** A job or a schedule, with its secrets masked. */
export interface WithData {
  jobTypeId: string;
  data: Dictionary;
  dataVersion: number;
  scheduleId?: string | undefined;
}

/** What an editor starts from. */
export interface EditableData {
  data: Dictionary;
  /** The old fields that could not be brought into today's shape. */
  leftOut: string[];
}

/** `undefined` if the plugin cannot upgrade it in this process. An isolated plugin's code runs only for a job. */
async function upgraded({ plugin }: LoadedType, old: WithData): Promise<Dictionary | undefined> {
  if (isElsewhere(plugin)) return undefined;
  const upgrading = inCleanContext(async () => plugin.upgradeData!({ ...old.data }, old.dataVersion));
  if (!(await endsWithin(upgrading, UPGRADE_TIMEOUT_MS))) return undefined;
  const data: unknown = await upgrading.catch(() => undefined);
  return data !== undefined && shapeProblem(data) === undefined ? (data as Dictionary) : undefined;
}

/** The data of a job or a schedule in the shape that its type has today. */
export async function editableData({ core, database }: ActionContext, old: WithData): Promise<EditableData> {
  const type = await core.registry.resolve(old.jobTypeId, database);
  const asItIs = { data: old.data, leftOut: [] };
  // The runs of a plugin's own schedule have no data, which suits every version.
  if (old.dataVersion === type.dataVersion || old.scheduleId === type.id) return asItIs;
  const upgrader = core.registry.loaded.find(
    (each) => each.id === type.id && each.dataVersion > old.dataVersion,
  );
  if (upgrader && upgrader.plugin.upgradeData === undefined) return asItIs;

  const names = Object.keys(old.data);
  const data = upgrader && (await upgraded(upgrader, old));
  if (data === undefined) return { data: {}, leftOut: names };
  // The plugin was given masks, so what it has made of a secret is of no use.
  const isOpen = ([name, value]: [string, string]) =>
    !type.secretFields.includes(name) && !value.includes(MASK);
  return {
    data: Object.fromEntries(Object.entries(data).filter(isOpen)),
    leftOut: names.filter((name) => old.data[name] === MASK),
  };
}
