import { deserialize, serialize } from 'node:v8';
import type { IHostedService, IRecurringJobPlugin } from '../../contract/plugin.js';
import type { LoadedPlugin } from '../../plugins/find-plugins.js';
import { isRecord } from '../../plugins/member-checks.js';

type Member = keyof IRecurringJobPlugin | keyof IHostedService;

/** All that a node learns of a guest's plugin. The compiler asks for each member that the contract gains. */
const MEMBERS = Object.keys({
  name: true,
  description: true,
  initialize: true,
  jobTypeId: true,
  dataSchema: true,
  files: true,
  dataVersion: true,
  upgradeData: true,
  secretFields: true,
  lookupFields: true,
  merchantsMay: true,
  retry: true,
  timeoutMs: true,
  limits: true,
  integration: true,
  subscriptions: true,
  execute: true,
  defaultSchedule: true,
  supportedContext: true,
  scope: true,
  editable: true,
  minIntervalMs: true,
  missedRuns: true,
  start: true,
  stop: true,
} satisfies Record<Member, true> & Record<string, true>);

/** A function stays in the guest. This says that there is one. */
const A_FUNCTION = '\0function';

/** A guest's plugin as data. The members are in V8's format, so that a mistake such as NaN arrives as it is. */
export interface PluginDescription {
  readonly origin: string;
  readonly members: string;
}

/** Replaces a plugin's members, and the members of its `retry`. */
function mapMembers(plugin: object, replace: (value: unknown) => unknown): Record<string, unknown> {
  const pick = (from: object, names: string[]) =>
    Object.fromEntries(names.map((name) => [name, replace(Reflect.get(from, name))]));
  const members = pick(plugin, MEMBERS);
  const { retry } = members;
  if (isRecord(retry)) members['retry'] = pick(retry, [...Object.keys(retry), 'maxAttempts', 'delayMs']);
  return members;
}

/** Throws if a getter does, or if a member that must be data is not. */
export function describePlugin({ plugin, origin }: LoadedPlugin): PluginDescription {
  const members = mapMembers(plugin, (value) => (typeof value === 'function' ? A_FUNCTION : value));
  return { origin, members: serialize(members).toString('base64') };
}

/** The plugin's members, not yet checked. Each of its functions is one that does nothing. */
export function readDescription({ members }: PluginDescription): Record<string, unknown> {
  const described = Object(deserialize(Buffer.from(members, 'base64'))) as object;
  return mapMembers(described, (value) => (value === A_FUNCTION ? () => {} : value));
}
