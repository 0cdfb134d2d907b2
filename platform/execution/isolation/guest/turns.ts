// A guest has one event loop and one pipe to its node, so both are kept in this module.
import { createHook, executionAsyncResource } from 'node:async_hooks';
import { writeSync } from 'node:fs';
import { StoreJobsError } from '../../../contract/errors.js';
import { jsonOf, LONGEST_MESSAGE, NO_JOB, TO_HOST_FD, type ToHost } from '../protocol.js';

/** Marks the promises, timers and callbacks that descend from a job, with its ticket. */
const OWNER = Symbol('storejobs.ticket');
type Resource = { [OWNER]?: number | undefined };

/** A plugin's test library may replace the global one. */
const later = setImmediate;

/** Whose code is running. None while it is the guest's own. */
let owner: number | undefined;
/** The owners of the callbacks that enclose the current one. */
const enclosing: (number | undefined)[] = [];
/** The owner that the node last heard of. */
let announced = NO_JOB;
let unsent = '';
let isFlushDue = false;

/** A library can make a pipe non-blocking. A full one then refuses the write, and this waits a moment instead. */
function writeSome(fd: number, bytes: string | Uint8Array): number {
  try {
    return writeSync(fd, bytes as Uint8Array);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    return 0;
  }
}

/** Writes all of the text before it returns, so that the node has it even if this process never yields again. */
export function writeAll(fd: number, text: string | Uint8Array): void {
  const first = writeSome(fd, text);
  if (first === Buffer.byteLength(text)) return;
  const bytes = Buffer.from(text);
  for (let written = first; written < bytes.length;) written += writeSome(fd, bytes.subarray(written));
}

function flush(): void {
  const text = unsent;
  unsent = '';
  try {
    writeAll(TO_HOST_FD, text);
  } catch {
    // The node is gone, or the plugin has closed the pipe.
    process.kill(process.pid, 'SIGKILL');
  }
}

function flushWhenDue(): void {
  isFlushDue = false;
  if (unsent !== '') flush();
}

function lineOf(message: ToHost): string {
  const json = jsonOf(message);
  if (json.length <= LONGEST_MESSAGE) return `${json}\n`;
  throw new StoreJobsError(
    'data_too_large',
    'An isolated plugin can pass about 24 MB in one call. Split it.',
  );
}

/** Tells the node at once. */
export function tell(message: ToHost): void {
  unsent += lineOf(message);
  flush();
}

/** Tells the node before any other job's code runs, which mostly saves a write. */
export function tellSoon(message: ToHost): void {
  if (!isFlushDue) runAs(undefined, () => later(flushWhenDue));
  isFlushDue = true;
  unsent += lineOf(message);
}

function handTo(next: number | undefined): void {
  owner = next;
  if (next === undefined || next === announced) return;
  announced = next;
  tell(['resuming', next]);
}

/** Tells the node that a job is starting, which also says that its code is the one that runs. */
export function announceStart(ticket: number): void {
  announced = ticket;
  unsent += `["starting",${ticket}]\n`;
  flush();
}

/** Makes the work, and everything that it starts, this ticket's. */
export function runAs<Result>(ticket: number | undefined, work: () => Result): Result {
  const before = owner;
  handTo(ticket);
  try {
    return work();
  } finally {
    handTo(before);
  }
}

/** The ticket of the job whose code is running. */
export function currentTicket(): number {
  return owner ?? NO_JOB;
}

/** The ticket of the job that made a promise. */
export function ticketOf(promise: Promise<unknown>): number | undefined {
  return (promise as Resource)[OWNER];
}

/** From now on, the node hears whenever the event loop passes from one job's code to another's. */
export function announceTurns(): void {
  createHook({
    init(_id, _type, _trigger, resource: Resource) {
      resource[OWNER] = owner;
    },
    before() {
      enclosing.push(owner);
      handTo((executionAsyncResource() as Resource)[OWNER]);
    },
    after: () => handTo(enclosing.pop()),
  }).enable();
}
