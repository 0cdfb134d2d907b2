import type { AwaitedEvent, JobStep, StepKind, StepState, WantedEvent } from '../contract/steps.js';
import { badOption } from '../support/checks.js';
import { isLabel } from '../support/text.js';
import { optionalDate } from '../support/time.js';
import { envelopeOf, type JobMeta } from './job-meta.js';
import { decodeData } from './large-data.js';

const MAX_NAME_LENGTH = 200;

/** How far the undo of a step has come. */
export type UndoState = 'pending' | 'done' | 'failed';

/** What a wait is for. */
export interface Asked {
  question?: string;
  wanted?: readonly WantedEvent[];
  /** The event that made the job. Only later ones can answer it. */
  afterEvent?: number | undefined;
  /** The key of an invoked job, which may stand for other calls too. */
  key?: string | undefined;
}

/** What `list_steps` gives for each step. */
export interface StepRow {
  name: string;
  kind: StepKind;
  state: Exclude<StepState, 'undoing' | 'undone' | 'undoFailed'>;
  attempts: number;
  /** JSON. For an event it is the event's meta, and `data` is its data. */
  result: string | null;
  data: string | null;
  error: string | null;
  undo: UndoState | null;
  asked: Asked | null;
  child: string | null;
  startedAt: number;
  endedAt: number | null;
  wakeAt: number | null;
  undoEndedAt: number | null;
}

/** Returns the value if it can name a step. */
export function checkStepName(option: string, value: unknown): string {
  if (isLabel(value, MAX_NAME_LENGTH)) return value;
  throw badOption(option, `a step's name: one line of at most ${MAX_NAME_LENGTH} characters`, value);
}

/** What a job is given for a step that has succeeded or timed out. */
export function resultOf({
  kind,
  result,
  data,
}: Pick<StepRow, 'result' | 'data'> & { kind: string }): unknown {
  if (result === null) return undefined;
  if (kind !== 'event') return JSON.parse(result);
  const { id, routingKey, headers } = envelopeOf(JSON.parse(result) as JobMeta)!;
  return { id, routingKey, headers, data: decodeData(data!) } satisfies AwaitedEvent;
}

/** The fields that the subscribers of the events which answered these steps call secret. */
export function secretFieldsOf(rows: readonly StepRow[]): string[] {
  const answered = rows.filter(({ kind, result }) => kind === 'event' && result !== null);
  return answered.flatMap(({ result }) => (JSON.parse(result!) as JobMeta).secretFields ?? []);
}

function stateOf({ state, undo, error }: StepRow, isRunning: boolean): StepState {
  if (undo === 'done') return 'undone';
  if (undo === 'failed') return 'undoFailed';
  if (undo === 'pending' && error !== null && state === 'succeeded') return 'undoing';
  return state === 'running' && !isRunning ? 'cancelled' : state;
}

/** A stored step as callers see it. `isRunning` is whether its job is. */
export function stepFrom(row: StepRow, isRunning: boolean): JobStep {
  const state = stateOf(row, isRunning);
  const isOpen =
    state === 'retrying' || state === 'undoing' || (state === 'waiting' && row.kind !== 'invoke');
  return {
    name: row.name,
    kind: row.kind,
    state,
    attempts: row.attempts,
    result: resultOf(row),
    error: row.error ?? undefined,
    startedAt: new Date(row.startedAt),
    endedAt: optionalDate(row.endedAt),
    until: isOpen ? optionalDate(row.wakeAt) : undefined,
    undoEndedAt: optionalDate(row.undoEndedAt),
    question: row.asked?.question,
    wanted: row.asked?.wanted,
    jobId: row.child ?? undefined,
  };
}
