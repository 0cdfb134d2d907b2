import * as pluginApi from '../plugin-api.js';
import { loadPlugins } from '../plugins/loader.js';
import { openCore } from './core.js';
import { isHostedService } from './hosted-services.js';
import { Platform } from './platform.js';
import { checkSettings, type PlatformOptions } from './settings.js';

/** Loads the plugins, connects and migrates. The platform can schedule at once; `start` makes it run jobs. */
export async function createPlatform(options: PlatformOptions): Promise<Platform> {
  const settings = checkSettings(options);
  const loaded = await loadPlugins(settings.plugins, {
    baseFolder: settings.baseFolder,
    hostModule: { ...pluginApi, createPlatform },
  });
  const plugins = loaded.map(({ plugin }) => plugin);
  return new Platform(await openCore(settings, plugins), plugins.filter(isHostedService));
}
