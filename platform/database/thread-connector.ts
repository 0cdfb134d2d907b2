import pg from 'pg';
import { currentConfig } from './connection-settings.js';
import { clientConfig } from './connection.js';
import type { Database } from './database.js';
import type { Connection } from './open-connection.js';

/** What comes from the host's functions may expire, such as a password that is a token. */
const RENEW_EVERY_MS = 60_000;

const TLS_SETTINGS = ['ca', 'cert', 'key', 'passphrase', 'pfx', 'rejectUnauthorized', 'servername'] as const;

/** How a thread connects. It cannot run the host's `afterCreate`, so it sets the role that that has set. */
export interface ThreadConnection {
  readonly config: pg.ClientConfig;
  readonly role: string | undefined;
}

/** Functions cannot cross to a thread, and pg hides the TLS key from a copy. */
function transferable({ ssl, ...rest }: pg.ClientConfig): pg.ClientConfig {
  const plain = Object.fromEntries(Object.entries(rest).filter(([, value]) => Object(value) !== value));
  if (typeof ssl !== 'object') return { ...plain, ssl };
  const tls = TLS_SETTINGS.filter((name) => name in ssl).map((name) => [name, ssl[name]]);
  return { ...plain, ssl: Object.fromEntries(tls) as typeof ssl };
}

/** What a client really uses, once this thread's defaults have been applied. */
function resolved(
  config: pg.ClientConfig,
  { host, port, user, password, database, ssl }: pg.Client,
): pg.ClientConfig {
  return { ...config, host, port, user, password, database, ssl };
}

/** Tells another thread, in plain data, how to connect as the pool does. */
export class ThreadConnector {
  /** The pool's connection that `config` is at least as new as. */
  private seen: Connection | undefined;
  private config: pg.ClientConfig = {};
  private renewAt = performance.now() + RENEW_EVERY_MS;

  constructor(private readonly database: Database) {}

  /** False if connecting takes more than data, such as a `stream` function. */
  get canConnect(): boolean {
    const { stream, ssl } = this.database.newestConnection?.config ?? this.database.settings;
    const isData = (name: string) => (TLS_SETTINGS as readonly string[]).includes(name);
    return stream === undefined && Object.keys(typeof ssl === 'object' ? (ssl ?? {}) : {}).every(isData);
  }

  /** Nothing until the pool has connected. */
  current(): ThreadConnection | undefined {
    const newest = this.database.newestConnection;
    if (newest === undefined) return undefined;
    if (newest !== this.seen) this.config = resolved(newest.config, newest.client);
    this.seen = newest;
    // If this fails, what is known may still do.
    this.renew().catch(() => {});
    return { config: transferable(clientConfig(this.config)), role: newest.role };
  }

  private async renew(): Promise<void> {
    const { settings } = this.database;
    const canChange = settings.askHost !== undefined || typeof settings.password === 'function';
    if (!canChange || performance.now() < this.renewAt) return;
    this.renewAt = performance.now() + RENEW_EVERY_MS;
    const { config } = await currentConfig(settings);
    const password = typeof config.password === 'function' ? await config.password() : config.password;
    this.config = resolved(config, new pg.Client({ ...config, password }));
  }
}
