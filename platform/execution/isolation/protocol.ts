// What a node and its guests say to each other: one JSON array a line. A guest is a child process that has loaded an
// isolated source, and a ticket is the number under which a task was sent to it.
import type { Dictionary } from '../../contract/dictionary.js';
import type { JobData } from '../../contract/plugin.js';
import type { Problem } from '../../plugins/problem-list.js';
import type { CrossingError } from './crossing-errors.js';
import type { LinkMessage } from './link.js';
import type { PluginDescription } from './plugin-description.js';

/** The guest's ends of the two pipes. */
export const TO_HOST_FD = 3;
export const TO_GUEST_FD = 4;

/** The most characters in one message. */
export const LONGEST_MESSAGE = 32 * 1024 * 1024;

/** In place of a ticket: code that the plugin started while it was loading. */
export const NO_JOB = 0;

/** In a guest's output, starts a line that holds the ticket of the job whose output follows, a space and its plugin's name. */
export const SPEAKER_MARK = '\x1e';

const readClock = process.hrtime.bigint.bind(process.hrtime);

/** Milliseconds on a clock that all the processes of a machine share. */
export function machineTime(): number {
  return Number(readClock()) / 1e6;
}

/** What a guest is to load. */
export interface LoadOrder {
  readonly path: string;
  readonly services: readonly string[];
  readonly maxDataBytes: number;
}

/** One attempt at a job. A plain job has none of the optional members. */
export interface RunOrder extends Partial<Pick<JobData, 'event' | 'parent' | 'context' | 'settings'>> {
  readonly jobTypeId: string;
  readonly data: Dictionary;
  readonly jobId: string;
  readonly tenantId: string;
  readonly attempt: number;
  readonly runAt: number;
  /** How many of its attempts came before the latest manual retry. */
  readonly spent?: number | undefined;
  /** Set if the task is only to upgrade the data, from this version. */
  readonly fromVersion?: number | undefined;
}

/** In place of a step's `retry.delayMs`, if that is a function. */
export const ASKED_IN_GUEST = '\0function';

/** One attempt at a step's work or undo. */
export interface WorkOrder {
  /** The calls that the work makes carry this number. */
  readonly no: number;
  readonly idempotencyKey: string;
  readonly attempt: number;
  /** Counts as taking the step's signal, and passes those that it is made of. */
  readonly takeSignals: (receive: (...signals: AbortSignal[]) => unknown) => unknown;
}

export type WorkAnswer = { readonly json: string } | { readonly error: CrossingError };

export type ToGuest =
  | [kind: 'load', order: LoadOrder]
  | [kind: 'ping']
  /** The guest declines the task if it cannot start it by that {@link machineTime}. */
  | [kind: 'run', ticket: number, startBy: number, order: RunOrder]
  | [kind: 'abort', ticket: number, reason: CrossingError]
  /** Sent only for a job that has steps, whose run may end before or after its code does. */
  | [kind: 'over', ticket: number, isParked: boolean]
  /** The guest collects its garbage, and answers with `collected`. */
  | [kind: 'collect']
  | [kind: 'link', ticket: number, message: LinkMessage];

export type ToHost =
  | [kind: 'loaded', plugins: PluginDescription[], problems: Problem[], residentMb: number]
  | [kind: 'pong']
  /** Each of these two is written before any code of that ticket's runs, so the node knows who is blocking. */
  | [kind: 'starting' | 'resuming', ticket: number]
  | [kind: 'declined', ticket: number]
  | [kind: 'returned', ticket: number, json: string, tookSignal: boolean]
  | [kind: 'threw', ticket: number, error: CrossingError]
  | [kind: 'progress', ticket: number, done: number, total: number, message: string | null]
  | [kind: 'log', ticket: number, message: string]
  /** `work` is the number of the step's work that it comes from, or 0. */
  | [kind: 'link', ticket: number, work: number, message: LinkMessage]
  /** The code of a job that has been parked has gone on, and made a call. */
  | [kind: 'late', ticket: number]
  /** The code of these parked jobs can never go on. */
  | [kind: 'collected', tickets: number[]]
  /** The code of this ticket has called `process.exit`, or thrown where nothing catches it. */
  | [kind: 'exiting', ticket: number, status: number, uncaught: CrossingError | null];

/** A message as JSON. Base64 needs no escapes, and looking for them would be most of the cost of moving a file. */
export function jsonOf(message: ToGuest | ToHost): string {
  const linked = message[0] === 'link' ? (message.at(-1) as LinkMessage) : undefined;
  const base64 = linked?.at(-1);
  if (typeof base64 !== 'string') return JSON.stringify(message);
  const head = JSON.stringify([...message.slice(0, -1), linked!.slice(0, -1)]);
  return `${head.slice(0, -2)},"${base64}"]]`;
}
