import type { IPlugin } from '../contract/plugin.js';
import { Guests } from '../execution/isolation/guests.js';
import * as pluginApi from '../plugin-api.js';
import { loadPlugins } from '../plugins/loader.js';
import { openCore } from './core.js';
import { guestProgram } from './guest-program.js';
import { isHostedService } from './hosted-services.js';
import { Platform } from './platform.js';
import { checkSettings, type PlatformOptions, type Settings } from './settings.js';

/** Loads and checks the plugins. No guest is left running: `guests` starts them when there are jobs. */
export async function loadHostPlugins(settings: Settings): Promise<{ plugins: IPlugin[]; guests: Guests }> {
  const guests = new Guests(settings, guestProgram);
  const loaded = await loadPlugins(settings.plugins, {
    baseFolder: settings.baseFolder,
    hostModule: { ...pluginApi, createPlatform },
    isolate: (...args) => guests.load(...args),
  });
  return { plugins: loaded.map(({ plugin }) => plugin), guests };
}

/** Loads the plugins, connects and migrates. The platform can schedule at once; `start` makes it run jobs. */
export async function createPlatform(options: PlatformOptions): Promise<Platform> {
  const settings = checkSettings(options);
  const { plugins, guests } = await loadHostPlugins(settings);
  return new Platform(await openCore(settings, plugins), plugins.filter(isHostedService), guests);
}
