import type { Knex } from 'knex';
import type { Logger } from '../../platform/contract/logger.js';
import type { HostServices } from '../../platform/contract/plugin.js';
import type { PlatformOptions } from '../../platform/host/settings.js';

/** The host's services, or a function that opens them. Only `start` calls the function. */
export type ServicesSource =
  HostServices | ((host: { knex: Knex; logger: Logger }) => HostServices | Promise<HostServices>);

/** What `storejobs.config.ts` can say: the options of `createPlatform`, and those of the command line. */
export interface Config extends Omit<PlatformOptions, 'database' | 'baseFolder' | 'services'> {
  /** A PostgreSQL URL or a Knex instance. Without one, the private database in `dataFolder` is used. */
  database?: PlatformOptions['database'] | undefined;
  /** Where the private database is kept. `.storejobs` by default. */
  dataFolder?: string | undefined;
  services?: ServicesSource;
  /** A web node's port. 3000 by default. */
  port?: number | undefined;
  /** The address to listen on. `127.0.0.1` by default. */
  host?: string | undefined;
  /** Trusts the X-Forwarded headers of one reverse proxy. */
  behindProxy?: boolean | undefined;
  /** The bearer token that opens `/metrics`. */
  metricsToken?: string | undefined;
  /** How many jobs a job server runs at once. 24 by default. */
  concurrency?: number | undefined;
}

/** Gives the default export of `storejobs.config.ts` its type. `services` is required once any are declared. */
export function defineConfig(
  config: Config & ({} extends HostServices ? object : { services: ServicesSource }),
): Config {
  return config;
}
