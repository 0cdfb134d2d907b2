/** What an isolated source may use. */
export interface IsolationOptions {
  /** The most memory that one process may take beyond Node and the loaded code, buffers included. 256 by default. */
  readonly memoryMb?: number | undefined;
  /** The host's services that it may call: `mailer` for every method, or `orders.find` for one. None by default. */
  readonly services?: readonly string[] | undefined;
  /** Its environment variables. It inherits none. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined;
  /** Files and folders that it may read, beside its own and the installed packages. */
  readonly read?: readonly string[] | undefined;
  /** The most processes that one node runs for it, from 2. 8 by default. */
  readonly maxProcesses?: number | undefined;
  /** How long a process is kept without a job. A minute by default. */
  readonly idleMs?: number | undefined;
  /** How long a process may take to load the source and initialize its plugins. 15 s by default. */
  readonly loadTimeoutMs?: number | undefined;
}

/** Plugins that are loaded and run only in child processes, their top-level code included. */
export interface IsolatedSource {
  /** The path or file URL of a file or folder, or an npm package's name. */
  readonly source: string | URL;
  /** `true` takes the defaults. */
  readonly isolated: IsolationOptions | true;
}
