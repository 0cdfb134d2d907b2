import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { compiled } from './compiled.js';
import { until } from './until.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const { scripts } = JSON.parse(readFileSync(`${ROOT}/package.json`, 'utf8'));
/** Node's arguments under `npm start`. */
export const FROM_SOURCE = /^node (.*)/.exec(scripts.start)[1].split(' ');
const COMPILED = [fileURLToPath(compiled(new URL('../../admin/cli/checkout.ts', import.meta.url))), 'start'];

/** Call this inside a `describe`. It gives a function that runs what `npm start` does, on a free port. */
export function useNpmStart() {
  const running = [];
  afterEach(() => Promise.all(running.splice(0).map((each) => each.stop('SIGTERM'))));

  return function npmStart({ args = [], env = {}, command = COMPILED }) {
    const child = spawn(process.execPath, [...command, ...args], {
      cwd: ROOT,
      env: { ...process.env, PORT: '0', HOST: '', DATABASE_URL: '', ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    let output = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
    const ended = once(child, 'close').then(([code]) => ({ code, output }));

    const started = {
      ended,
      stop(signal) {
        child.kill(signal);
        return ended;
      },
      /** What it prints once it is up. */
      async ready() {
        await until(() => /Admin: .*\n[^]*\n\n/.test(output) || child.exitCode !== null, {
          timeoutMs: 60_000,
        });
        if (child.exitCode !== null) throw new Error(`It ended: ${output}`);
        const printed = (label) => new RegExp(`${label}: +(\\S+)`).exec(output)?.[1];
        return { url: printed('Admin'), name: printed('User name'), password: printed('Password'), output };
      },
    };
    running.push(started);
    return started;
  };
}
