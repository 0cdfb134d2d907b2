import { pbkdf2Sync } from 'node:crypto';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** The same job with the `timeoutMs` of the process's `params`. */
export const TIMED = '8b1d7e52-0c3f-4a69-9f27-6e4a1c5d3b90';
export const SCRIPTED = '3f0c6c1e-5a77-4d0b-b1a4-9d2e8c7f6a55';

/** Blocks the event loop until the file exists. A message from the test could not get through. */
function blockUntil(file) {
  while (!existsSync(file)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
}

/** A job for real processes that does what its data says, and reports its start, end and abort. */
export function plugins(report, { hangs = true, timeoutMs } = {}) {
  async function execute({ data, jobId, attempt, signal }) {
    signal.addEventListener('abort', () => void report({ event: 'abort', jobId, code: signal.reason.code }));
    await report({ event: 'start', jobId, attempt });
    if (data.act === 'crash') process.kill(process.pid, 'SIGKILL');
    if (data.act === 'block') blockUntil(data.until);
    if (data.act === 'wait' && hangs) while (!existsSync(data.until)) await sleep(10);
    if (data.act === 'loop') for (;;);
    if (data.act === 'loop over promises') for (;;) await Promise.resolve();
    if (data.act === 'backtrack') /^(a+)+$/.test(`${'a'.repeat(80)}b`);
    if (data.act === 'block natively') pbkdf2Sync('', '', 2 ** 31 - 1, 64, 'sha512');
    if (data.act === 'sleep') await sleep(Number(data.ms));
    if (data.act === 'hang' && hangs) await sleep(3_600_000, undefined, { signal }).catch(() => {});
    await report({ event: 'end', jobId });
    return process.pid;
  }
  return [
    { jobTypeId: SCRIPTED, name: 'Scripted', description: '', execute },
    ...(timeoutMs ? [{ jobTypeId: TIMED, name: 'Timed', description: '', execute, timeoutMs }] : []),
  ];
}
