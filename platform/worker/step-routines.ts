import { defineRoutine } from '../database/define-routine.js';
import type { Hint } from '../database/hint.js';
import type { AtomicSession, Session } from '../database/session.js';
import {
  LONGEST_WAIT_MS,
  type NewWait,
  type Receipt,
  type StepWrite,
  type StoredStep,
  type UndoWrite,
} from '../execution/steps/step-store.js';
import type { NewJobs } from '../queue/add-jobs.js';
import { addKeyedJobs, addLinkedJobs } from '../queue/add-linked-jobs.js';
import type { ShapedWait } from '../workflows/steps/wait-shapes.js';
import { type Attempt, ATTEMPTS, fences } from './settle.js';

/** A receipt, or word that an open transaction holds the job and nothing was written. */
export type Reply = Omit<Receipt, 'fence'> & { readonly fence: Receipt['fence'] | 'locked' };

/** What a job must have in its meta before a step of it is stored; see `hold_attempts`. */
export type Mark = 'steps' | 'waits';

/** What one attempt asks of a statement that many share. */
export type Entry<What> = { readonly attempt: Attempt } & What;

interface Fenced {
  now: number;
  fences: Reply['fence'][];
}

/** What `collect_steps` gives. */
export type CollectedRows = Fenced & { steps: unknown[][][]; hints: Hint[] };

/** The members of {@link StoredStep}, in the order that `step_for_replay` gives them. */
const MEMBERS = [
  'name',
  'kind',
  'no',
  'turn',
  'round',
  'state',
  'attempts',
  'result',
  'error',
  'wakeAt',
  'undo',
  'undoAttempts',
  'data',
] as const;

const write = defineRoutine('write_steps', {
  ...ATTEMPTS,
  marks: 'text[] of words?',
  names: 'text of lines',
  nos: 'int[]',
  turns: 'int[]',
  states: 'text[] of words',
  attempts: 'int[]',
  ranMs: 'float8[]',
  delays: 'float8[]?',
  undoable: 'boolean[]?',
  details: 'text of lines',
}).returning<Fenced & { outdated: number[] | null }>();

const undo = defineRoutine('write_undos', {
  ...ATTEMPTS,
  names: 'text[]',
  undos: 'text[] of words',
  attempts: 'int[]',
  delays: 'float8[]',
  errors: 'text[]',
}).returning<Fenced>();

const begin = defineRoutine('begin_waits', { ...ATTEMPTS, waits: 'json', longestMs: 'bigint' }).returning<
  Fenced & { wakeAt: number[] }
>();

const holdNew = defineRoutine('hold_new_steps', { ...ATTEMPTS, names: 'text[]' }).returning<
  Fenced & { isNew: boolean[] }
>();

const collect = defineRoutine('collect_steps', { ...ATTEMPTS, turns: 'int[]' }).returning<CollectedRows>({
  announce: ({ hints }) => hints,
});

export const wakeToLinger = defineRoutine('wake_to_linger', {
  tenant: 'int',
  id: 'bigint',
  ms: 'float8?',
}).returningHints();

/** Spares these runs' jobs a replay when their node goes. */
export const unwatchParked = defineRoutine('unwatch_parked', ATTEMPTS).returningNothing();

/** Replays the jobs whose code may have been cut off, outside any step, on a node that has gone. */
export const wakeCutOff = defineRoutine('wake_cut_off', {}).returningHints();

const attemptsOf = (entries: readonly Entry<object>[]) => fences(entries.map(({ attempt }) => attempt));

/** Stands for the step of an entry that writes only its mark. */
const NO_STEP = {
  name: '-',
  no: 0,
  state: 'none',
  attempts: 0,
  detail: '',
  ranMs: 0,
  turn: undefined,
  delayMs: undefined,
  isUndoable: false,
};

export async function writeSteps(
  session: Session,
  entries: readonly Entry<{ step: StepWrite | undefined }>[],
  marks: readonly (Mark | null)[],
): Promise<Reply[]> {
  const steps = entries.map(({ step }) => step ?? NO_STEP);
  const answer = await session.call(write, {
    ...attemptsOf(entries),
    marks: marks.some(Boolean) ? marks.map((mark) => mark ?? 'NULL') : null,
    names: steps.map((step) => step.name),
    nos: steps.map((step) => step.no),
    turns: steps.map((step) => step.turn),
    states: steps.map((step) => step.state),
    attempts: steps.map((step) => step.attempts),
    ranMs: steps.map((step) => step.ranMs),
    delays: steps.some((step) => step.delayMs !== undefined) ? steps.map((step) => step.delayMs) : null,
    undoable: steps.some((step) => step.isUndoable) ? steps.map((step) => step.isUndoable) : null,
    details: steps.map((step) => step.detail),
  });
  return answer.fences.map((fence, index) => ({
    now: answer.now,
    fence: answer.outdated?.includes(index) ? 'outdated' : fence,
  }));
}

export async function writeUndos(session: Session, entries: readonly Entry<UndoWrite>[]): Promise<Reply[]> {
  const each = <Name extends keyof UndoWrite>(name: Name) => entries.map((entry) => entry[name]);
  const answer = await session.call(undo, {
    ...attemptsOf(entries),
    names: each('name'),
    undos: each('undo'),
    attempts: each('attempts'),
    delays: each('delayMs'),
    errors: each('error'),
  });
  return answer.fences.map((fence) => ({ fence, now: answer.now }));
}

export type WaitEntry = Entry<{ wait: NewWait; shaped?: readonly ShapedWait[]; child?: string | undefined }>;
export type WaitReply = Reply & { wakeAt: number };

export async function beginWaits(session: Session, entries: readonly WaitEntry[]): Promise<WaitReply[]> {
  const waits = entries.map(({ wait, shaped, child }) => ({
    ...wait,
    invocation: undefined,
    child,
    wanted: shaped?.map(({ shape, values }) => ({ digest: shape.digest, values })),
  }));
  const answer = await session.call(begin, { ...attemptsOf(entries), waits, longestMs: LONGEST_WAIT_MS });
  return answer.fences.map((fence, index) => ({ fence, now: answer.now, wakeAt: answer.wakeAt[index]! }));
}

/** Stores invoked jobs together with the steps that wait for them, each only once. A job with a key must come alone. */
export function beginInvocations(
  database: AtomicSession,
  entries: readonly (WaitEntry & { call: NewJobs })[],
) {
  return database.atomically(async (session): Promise<(WaitReply & { child: string | undefined })[]> => {
    const held = await session.call(holdNew, {
      ...attemptsOf(entries),
      names: entries.map(({ wait }) => wait.name),
    });
    const fresh = entries.filter((_, index) => held.isNew[index]);
    const children = new Map<WaitEntry, string | undefined>();
    if (fresh.length > 0) {
      const calls = fresh.map(({ call }) => call);
      const isKeyed = calls[0]!.meta?.key !== undefined;
      const ids = await (isKeyed ? addKeyedJobs(session, calls, false) : addLinkedJobs(session, calls, true));
      fresh.forEach((entry, index) => children.set(entry, ids[index]?.[0]));
      await beginWaits(
        session,
        fresh.map((entry) => ({ ...entry, child: children.get(entry) })),
      );
    }
    const { now } = held;
    return entries.map((entry, index) => ({
      fence: held.fences[index]!,
      now,
      wakeAt: now + LONGEST_WAIT_MS,
      child: children.get(entry),
    }));
  });
}

export async function collectSteps(session: Session, entries: readonly Entry<{ turn: number | null }>[]) {
  return readCollected(
    await session.call(collect, { ...attemptsOf(entries), turns: entries.map(({ turn }) => turn) }),
  );
}

export function readCollected({ fences: states, now, steps }: CollectedRows) {
  return states.map((fence, index) => ({ fence, now, steps: steps[index]!.map(stepFrom) }));
}

function stepFrom(row: unknown[]): StoredStep {
  const step: Record<string, unknown> = {};
  MEMBERS.forEach((name, index) => (step[name] = row[index]));
  return step as unknown as StoredStep;
}
