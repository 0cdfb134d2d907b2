import { fork } from 'node:child_process';
import { once } from 'node:events';
import { compiled } from './compiled.js';
import { until } from './until.js';

/**
 * Starts a platform in a real process. `plugins` is the URL of a module whose `plugins(report, params,
 * platform)` gives the plugins, where `platform()` is the platform once there is one. Whatever they `report`
 * shows up in `events`, as with `reportsErrors` do the errors that it logs. Other options go to `createPlatform`.
 */
export function spawnNode({
  plugins,
  params = {},
  start = {},
  reportsErrors = false,
  viaStream = false,
  ...options
}) {
  const config = JSON.stringify({
    plugins: String(compiled(plugins)),
    params,
    start,
    reportsErrors,
    viaStream,
    options,
  });
  const child = fork(compiled(new URL('node-main.ts', import.meta.url)), [config], { execArgv: [] });
  const exited = once(child, 'close');
  const events = [];
  let isUp = false;
  child.on('message', (message) => (message === 'up' ? (isUp = true) : events.push(message)));
  const hasExited = () => child.exitCode !== null || child.signalCode !== null;

  return {
    child,
    events,
    exited,
    hasExited,
    /** Resolves when it has started, or has died in the attempt. */
    up: (timeoutMs = 25_000) => until(() => isUp || hasExited(), { what: 'the node to start', timeoutMs }),
    /** Waits for an event with these fields, and returns it. */
    reported(fields, timeoutMs?) {
      const matches = (event) => Object.entries(fields).every(([name, value]) => event[name] === value);
      return until(() => events.find(matches), {
        what: `the node to report ${JSON.stringify(fields)}`,
        timeoutMs,
      });
    },
    /** Stops it gracefully, and resolves to its exit code. It must exit by itself. */
    async stop() {
      child.kill('SIGTERM');
      return (await exited)[0];
    },
    async kill() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}

/** Call this inside a `describe`. It gives a function that starts a node, which is killed when the test ends. */
export function useNodeProcesses() {
  const nodes = [];
  afterEach(() => Promise.all(nodes.splice(0).map((node) => node.kill())));

  return async function startNode(options) {
    const node = spawnNode(options);
    nodes.push(node);
    await node.up();
    return node;
  };
}
