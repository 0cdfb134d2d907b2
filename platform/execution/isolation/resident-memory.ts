import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';

const HAS_PROC = existsSync('/proc/self/status');

/** How often {@link residentMb} is worth asking. */
export const MEASURE_EVERY_MS = HAS_PROC ? 20 : 500;

/** The memory that a process holds, read from outside, so that it can be blocked meanwhile. 0 if it is gone. */
export async function residentMb(pid: number, hasProc = HAS_PROC): Promise<number> {
  try {
    if (!hasProc)
      return Number((await promisify(execFile)('ps', ['-o', 'rss=', '-p', `${pid}`])).stdout) / 1024;
    const sizes = readFileSync(`/proc/${pid}/status`, 'latin1').matchAll(/^Vm(?:RSS|Swap):\s*(\d+)/gm);
    return [...sizes].reduce((sum, [, kb]) => sum + Number(kb), 0) / 1024;
  } catch {
    return 0;
  }
}
