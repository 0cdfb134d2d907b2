import { inspect } from 'node:util';
import type { IPlugin } from '../contract/plugin.js';
import { isRecord } from './member-checks.js';
import { ModuleReader } from './module-reader.js';
import { isPluginObject } from './plugin-exports.js';
import type { ProblemList } from './problem-list.js';

/** A class that takes no arguments. */
export type PluginClass = new () => IPlugin;

/** A plugin, and where it came from. */
export interface LoadedPlugin {
  readonly plugin: IPlugin;
  /** Its file, or its place in the host's list, such as `plugins[2]`. */
  readonly origin: string;
  /** The class that the loader constructed it from, if it did. */
  readonly pluginClass?: Function;
}

/** How paths and packages are loaded. */
export interface LoadOptions {
  /** Relative paths and package names are resolved from here. */
  readonly baseFolder: string;
  /** What a plugin gets from `import … from 'storejobs'`. */
  readonly hostModule: object;
  /** Loads an isolated source elsewhere, and gives objects that act for its plugins here. */
  readonly isolate?: (source: object, origin: string, problems: ProblemList) => Promise<LoadedPlugin[]>;
}

interface Candidate {
  readonly value: object;
  readonly origin: string;
  /** True if the host put this very value in `plugins`, so that it is meant as a plugin whatever it looks like. */
  readonly isListed?: boolean;
}

/** Imports the sources and constructs their plugins, in the order of the sources, and a folder's by name. */
export async function findPlugins(
  sources: readonly unknown[],
  options: LoadOptions,
  problems: ProblemList,
): Promise<LoadedPlugin[]> {
  const candidates = await gather(sources, options, problems);
  return candidates.flatMap((candidate) => construct(candidate, candidates, problems) ?? []);
}

/** Calls each `initialize()`, one after another, until one throws. */
export async function initializePlugins(
  plugins: readonly LoadedPlugin[],
  problems: ProblemList,
): Promise<void> {
  for (const loaded of plugins) {
    try {
      await loaded.plugin.initialize?.();
    } catch (error) {
      return problems.addThrown(label(loaded), 'initialize() threw', error);
    }
  }
}

/** Whether something in `plugins` is meant as `{ source, isolated }`. */
export function isIsolatedSource(source: unknown): source is object {
  return isRecord(source) && ('isolated' in source || ('source' in source && !('name' in source)));
}

/**
 * The lower-case type ID that a job's class, object or ID stands for. A class is constructed to learn it: the
 * host's copy of a class need not be the one that was loaded from a folder.
 */
export function jobTypeIdOf(ref: unknown): string | undefined {
  if (typeof ref === 'string') return ref.toLowerCase();
  try {
    const job: unknown = typeof ref === 'function' ? new (ref as PluginClass)() : ref;
    const id = (job as { jobTypeId?: unknown } | null | undefined)?.jobTypeId;
    return typeof id === 'string' ? id.toLowerCase() : undefined;
  } catch {
    return undefined;
  }
}

async function gather(
  sources: readonly unknown[],
  { baseFolder, hostModule, isolate }: LoadOptions,
  problems: ProblemList,
): Promise<Candidate[]> {
  const found: Candidate[] = [];
  let reader: ModuleReader | undefined;
  for (const [index, source] of sources.entries()) {
    const origin = `plugins[${index}]`;
    if ((typeof source === 'string' && source.trim() !== '') || source instanceof URL) {
      if (reader === undefined) {
        reader = await ModuleReader.create(baseFolder, hostModule, problems);
        for (const each of sources.filter(isIsolatedSource)) reader.keepOut(Reflect.get(each, 'source'));
      }
      found.push(...(await reader.read(source)));
    } else if (isolate && isIsolatedSource(source)) {
      const plugins = await isolate(source, origin, problems);
      found.push(...plugins.map(({ plugin, origin: file }) => ({ value: plugin, origin: file })));
    } else if (typeof source === 'function' || isRecord(source)) {
      found.push({ value: source, origin, isListed: true });
    } else {
      const shown = inspect(source, { depth: 0 });
      problems.add(origin, `it is ${shown}: it must be a class, an object, a path or a package name`);
    }
  }

  const firstOfEach = new Map<object, Candidate>();
  for (const candidate of found) {
    if (!firstOfEach.has(candidate.value)) firstOfEach.set(candidate.value, candidate);
  }
  return [...firstOfEach.values()];
}

function construct(
  candidate: Candidate,
  all: readonly Candidate[],
  problems: ProblemList,
): LoadedPlugin | undefined {
  const { value, origin, isListed } = candidate;
  if (typeof value !== 'function') return { plugin: value as IPlugin, origin };

  // A module may export a class beside a ready instance of it, or only for other plugins to extend.
  const hasInstance = all.some((other) => Object.getPrototypeOf(other.value) === value.prototype);
  if (hasInstance && !isListed) return undefined;
  const isBase = !isListed && all.some((other) => inheritsFrom(other.value, value));

  try {
    const plugin = new (value as PluginClass)();
    if (!isListed && !isPluginObject(plugin)) return undefined;
    if (isBase && !hasIdentity(plugin)) return undefined;
    return { plugin, origin, pluginClass: value };
  } catch (error) {
    const what =
      value.length > 0 ? 'its constructor, which gets no arguments, threw' : 'its constructor threw';
    if (!isBase) problems.addThrown(`${value.name || 'A class'} (${origin})`, what, error);
    return undefined;
  }
}

function inheritsFrom(classOrObject: object, base: Function): boolean {
  const heir = typeof classOrObject === 'function' ? classOrObject.prototype : classOrObject;
  return Object.prototype.isPrototypeOf.call(base.prototype, heir);
}

function hasIdentity(plugin: IPlugin): boolean {
  return Reflect.get(plugin, 'execute' in plugin ? 'jobTypeId' : 'name') !== undefined;
}

/** How a problem names its plugin. */
export function label({ plugin, origin, pluginClass }: LoadedPlugin): string {
  const hasName = typeof plugin.name === 'string' && plugin.name.trim() !== '';
  return `${hasName ? `"${plugin.name}"` : pluginClass?.name || 'A plugin without a name'} (${origin})`;
}
