import { isDeepStrictEqual } from 'node:util';
import type { IsolatedSource } from '../contract/isolation.js';
import type { IJob, IPlugin } from '../contract/plugin.js';
import { pluginProblems } from './check-plugin.js';
import {
  findPlugins,
  initializePlugins,
  jobTypeIdOf,
  label,
  type LoadedPlugin,
  type LoadOptions,
  type PluginClass,
} from './find-plugins.js';
import { ProblemList } from './problem-list.js';

/** A plugin's class or object, the path or file URL of a file or folder, an npm package's name, or an isolated source. */
export type PluginSource = IPlugin | PluginClass | string | URL | IsolatedSource;

/**
 * Loads plugins in the order of their sources, and a folder's by name. It throws one `invalid_plugin` error
 * with every problem. Only if there is none does it call each `initialize()`, one after another.
 */
export async function loadPlugins(
  sources: readonly PluginSource[],
  options: LoadOptions,
): Promise<LoadedPlugin[]> {
  const problems = new ProblemList();
  const plugins = await findPlugins(sources, options, problems);
  check(plugins, problems);
  problems.throwIfAny();
  checkSharedIntegrations(plugins, problems);
  problems.throwIfAny();
  await initializePlugins(plugins, problems);
  problems.throwIfAny();
  return plugins;
}

function check(plugins: readonly LoadedPlugin[], problems: ProblemList): void {
  const owners = new Map<string, LoadedPlugin>();
  for (const loaded of plugins) {
    try {
      for (const problem of pluginProblems(loaded.plugin)) problems.add(label(loaded), problem);
    } catch (error) {
      problems.addThrown(label(loaded), 'one of its getters threw', error);
    }

    const id = jobTypeIdOf(loaded.plugin);
    if (!id) continue;
    const owner = owners.get(id);
    if (!owner) {
      owners.set(id, loaded);
      continue;
    }
    const wayOut = 'Give each job its own, or, if these are one plugin, list it once';
    problems.add(label(loaded), `jobTypeId ${id} is already that of ${label(owner)}. ${wayOut}`);
  }
}

function checkSharedIntegrations(plugins: readonly LoadedPlugin[], problems: ProblemList): void {
  const integrationOf = ({ plugin }: LoadedPlugin) => (plugin as Partial<IJob>).integration;
  for (const loaded of plugins) {
    const integration = integrationOf(loaded);
    if (!integration) continue;
    const first = plugins.find((other) => integrationOf(other)?.id === integration.id)!;
    if (isDeepStrictEqual(integrationOf(first), integration)) continue;
    const wayOut = 'Let both use one object, or give each its own id';
    problems.add(
      label(loaded),
      `integration "${integration.id}" differs from that of ${label(first)}. ${wayOut}`,
    );
  }
}
