import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import type { IsolatedSource } from '../../contract/isolation.js';
import type { Logger } from '../../contract/logger.js';
import { label, type LoadedPlugin } from '../../plugins/find-plugins.js';
import { ModuleReader } from '../../plugins/module-reader.js';
import type { ProblemList } from '../../plugins/problem-list.js';
import type { Limits } from '../interruption.js';
import { isolationOf, sourceProblems } from './check-source.js';
import { forwardingPlugin } from './forwarding-job.js';
import { guestCommand, type GuestProgram } from './guest-command.js';
import { GuestOutput } from './guest-output.js';
import { GuestPool } from './guest-pool.js';
import { GuestProcess, type GuestSource, inFull } from './guest-process.js';
import { type PluginDescription, readDescription } from './plugin-description.js';
import { readable, readableForFolder, readableForSource } from './readable-paths.js';
import { Reaper } from './reaper.js';

/** The settings that isolated sources depend on. */
export interface GuestSettings extends Limits {
  readonly baseFolder: string;
  readonly maxDataBytes: number;
  readonly logger: Logger;
}

/** Has a guest load the source and say what is in it. The guest is gone when this resolves. */
async function describeSource(source: GuestSource, problems: ProblemList): Promise<PluginDescription[]> {
  let described: PluginDescription[] | undefined;
  const guest: GuestProcess = new GuestProcess(source, {
    loaded(plugins, found) {
      for (const [subject, problem] of found) problems.add(subject, problem);
      described = plugins;
      guest.kill({ how: 'has done its work' });
    },
    heard() {},
    ended: (death) =>
      described ?? problems.add(source.order.path, `while it was loading, its process ${inFull(death)}`),
  });
  await guest.gone;
  return described ?? [];
}

/** A platform's isolated sources, and the child processes that run them. */
export class Guests {
  private readonly pools: GuestPool[] = [];
  private readonly reaper = new Reaper();

  constructor(
    private readonly settings: GuestSettings,
    private readonly program: () => Promise<GuestProgram>,
  ) {}

  /** The plugins that act for those of an isolated source. None of its code runs in this process. */
  async load(candidate: object, origin: string, problems: ProblemList): Promise<LoadedPlugin[]> {
    const faults = sourceProblems(candidate);
    for (const fault of faults) problems.add(origin, fault);
    if (faults.length > 0) return [];
    try {
      const source = await this.prepare(candidate as IsolatedSource, problems);
      return source ? this.forward(source, await describeSource(source, problems), problems) : [];
    } catch (error) {
      problems.addThrown(origin, 'it cannot be isolated', error);
      return [];
    }
  }

  /** Kills every guest, and resolves when they are gone. */
  async close(): Promise<void> {
    await Promise.all(this.pools.map((pool) => pool.close()));
    await this.reaper.gone;
  }

  private async prepare(given: IsolatedSource, problems: ProblemList): Promise<GuestSource | undefined> {
    const { baseFolder, maxDataBytes, logger } = this.settings;
    const reader = await ModuleReader.create(baseFolder, {}, problems);
    const located = reader.locate(given.source);
    if (located === undefined) return undefined;

    const path = realpathSync(located.path);
    const isolation = isolationOf(given);
    const { main, folder } = await this.program();
    const paths = [
      ...readableForFolder(realpathSync(folder)),
      ...readableForSource({ ...located, path }, baseFolder, reader),
      ...isolation.read.flatMap((each) => readable(resolve(baseFolder, each))),
    ];
    return {
      command: guestCommand(realpathSync(main), paths, isolation),
      order: { path, services: isolation.services, maxDataBytes },
      isolation,
      output: new GuestOutput(logger, String(given.source)),
      reaper: this.reaper,
    };
  }

  private forward(
    source: GuestSource,
    described: PluginDescription[],
    problems: ProblemList,
  ): LoadedPlugin[] {
    const pool = new GuestPool(source, this.settings);
    this.pools.push(pool);
    const plugins = described.map((description) => {
      const members = readDescription(description);
      const plugin = forwardingPlugin(members, pool, source.isolation.services, this.settings);
      const loaded = { plugin, origin: description.origin };
      if (members['execute'] === undefined && (members['start'] ?? members['stop']) !== undefined) {
        const why = 'its processes come and go with its jobs. Move it to a source that is not isolated';
        problems.add(label(loaded), `a hosted service cannot be isolated, since ${why}`);
      }
      return loaded;
    });
    source.output.names = plugins.map(({ plugin }) => plugin.name);
    return plugins;
  }
}
