import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** Runs mocha with the project's settings. Gives its exit code, and what it says that each file has left. */
function mocha(flags, names) {
  const files = names.map((name) => `test/support/leaky-files/${name}.ts`);
  const options = { cwd: ROOT, env: { ...process.env, TEST_LEAK_PATIENCE_MS: '300' } };
  return new Promise((resolve) => {
    execFile(
      process.execPath,
      ['node_modules/mocha/bin/mocha.js', ...flags, ...files],
      options,
      (error, stdout) => {
        const reports = stdout.matchAll(/leaky-files\/(\w+)\.ts left something running: (.*)/g);
        resolve({
          code: error?.code ?? 0,
          left: Object.fromEntries([...reports].map((match) => match.slice(1))),
        });
      },
    );
  });
}

describe('the check for leaked handles', () => {
  it('fails a parallel run, and names each file that leaked and no other', async () => {
    // With two workers, the tidy file comes after one that has leaked in the same process.
    const { code, left } = await mocha(
      ['--parallel', '--jobs=2'],
      ['timer', 'server', 'thread', 'child', 'tidy'],
    );
    assert.deepEqual([code, Object.keys(left).sort()], [4, ['child', 'server', 'thread', 'timer']]);
    assert.match(left.timer, /Timeout/);
    assert.match(left.server, /TCPServerWrap/);
    assert.match(left.thread, /Worker/);
    assert.match(left.child, /ProcessWrap/);
  });

  it('fails and ends a run of one file', async () => {
    assert.deepEqual(await mocha([], ['timer']), { code: 1, left: { timer: 'Timeout' } });
  });
});
