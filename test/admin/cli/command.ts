import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compiled } from '../../support/compiled.js';
import { until } from '../../support/until.js';

const BIN = fileURLToPath(compiled(new URL('../../../admin/cli/bin.ts', import.meta.url)));
const CLEAN_ENV = { DATABASE_URL: '', PORT: '', HOST: '', METRICS_TOKEN: '' };

/** Starts a program. `ended` gives its exit code and what it printed. */
export function launch([program, ...args], { cwd, env = {}, input = '' }) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...CLEAN_ENV, ...env } });
  const printed = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name].setEncoding('utf8').on('data', (text) => (printed[name] += text));
  child.stdin.on('error', () => {}).end(input);
  const ended = once(child, 'close').then(([code]) => ({ code, ...printed }));
  return {
    ended,
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return ended;
    },
    /** Waits until standard output matches, and gives the match. */
    printed: (pattern) =>
      until(() => pattern.exec(printed.stdout) ?? assert.equal(child.exitCode, null, printed.stderr), {
        timeoutMs: 60_000,
      }),
  };
}

/** What a program printed, once it has succeeded. */
export async function outputOf({ ended }) {
  const { code, stdout, stderr } = await ended;
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

/** Call this inside a `describe`. It gives a function that makes a project's folder, with its command line. */
export function useProjects() {
  const running = [];
  const folders = [];
  afterEach(async () => {
    await Promise.all(running.splice(0).map((each) => each.stop()));
    for (const folder of folders.splice(0)) rmSync(folder, { recursive: true });
  });

  return function newProject(database = '', files = {}) {
    const folder = mkdtempSync(join(tmpdir(), 'storejobs-project-'));
    folders.push(folder);
    for (const [name, text] of Object.entries({ 'package.json': '{}', ...files })) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }

    /** `line` is split at its spaces. */
    function begin(line, options = {}) {
      const command = [process.execPath, BIN, ...line.split(' ')];
      running.push(launch(command, { cwd: folder, env: { DATABASE_URL: database }, ...options }));
      return running.at(-1);
    }

    return {
      folder,
      begin,
      text: (line, options?) => outputOf(begin(line, options)),
      json: async (line, options?) => JSON.parse(await outputOf(begin(`${line} --json`, options))),
      async refuses(line, message, exitCode = 1) {
        const { code, stdout, stderr } = await begin(line).ended;
        assert.match(stderr, message);
        assert.doesNotMatch(stderr, /\n\s+at /);
        assert.deepEqual({ code, stdout }, { code: exitCode, stdout: '' });
      },
    };
  };
}
