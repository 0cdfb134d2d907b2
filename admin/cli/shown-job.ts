import { show, tidy } from '../../platform/calendar/typed-text.js';
import type { AttemptError, Job } from '../../platform/contract/job.js';
import type { JobStep } from '../../platform/contract/steps.js';
import { describeCause } from '../../platform/execution/storable.js';
import { sizeInWords } from '../../platform/queue/files/file-errors.js';
import type { StoreActions } from '../actions/index.js';
import { type ShownJob, timesOf } from '../actions/jobs.js';
import { mistake, type Outcome } from './outcome.js';
import { aligned, brief, counted, type Cell, textOf } from './terminal.js';

/** A job by its id, which may be written with a #. */
export async function shownJob(store: StoreActions, typed: string): Promise<ShownJob> {
  const job = await store.jobs.explain(tidy(typed).replace(/^#/, ''));
  if (job) return job;
  throw mistake(`The store "${store.tenantId}" has no job "${show(typed)}".`);
}

/** How far a job has come, if it has said. */
export function progressOf({ progress }: Job): string | undefined {
  return progress && `${progress.done} of ${progress.total} ${progress.message ?? ''}`.trim();
}

const STEPS_SHOWN = 50;

const WORK_DONE = {
  all: 'but it ran to its end',
  part: 'part of the way through',
  unknown: 'but it may have run to its end',
};

function stateOf({ state, stopRequested, workDone, undoing }: Job): string {
  if (undoing) return `${state}, and will be ${undoing} once its steps are undone`;
  if (stopRequested) return `${state}, and asked to stop`;
  return workDone ? `${state}, ${WORK_DONE[workDone]}` : state;
}

function errorRows({ attempt, message, causes }: AttemptError): [string, Cell][] {
  return [
    ['Error', `attempt ${attempt}: ${message}`],
    ...causes.map((cause): [string, Cell] => ['Caused by', describeCause(cause)]),
  ];
}

/** A line for each of the last steps, and for earlier ones that have not simply succeeded. JSON has them all. */
function stepRows(steps: readonly JobStep[]): [string, Cell][] {
  const shown = steps.filter(
    ({ state }, index) => state !== 'succeeded' || index >= steps.length - STEPS_SHOWN,
  );
  const rows = shown.map(
    ({ name, state, attempts, question, jobId, until, error, result }): [string, Cell] => {
      const parts = [
        `${name}: ${state}`,
        attempts > 1 && counted(attempts, 'attempt'),
        until && `until ${textOf(until)}`,
        jobId && `job ${jobId}`,
        question,
        error ?? (result !== undefined && brief(JSON.stringify(result))),
      ];
      return ['Step', parts.filter(Boolean).join(' · ')];
    },
  );
  const unshown = steps.length - shown.length;
  return unshown > 0
    ? [['Steps', `${counted(unshown, 'earlier step')} succeeded. For all, add: --json`], ...rows]
    : rows;
}

/** The API's schemas are loaded only here, as typebox would slow the start of every command. */
async function asInApi(job: ShownJob): Promise<object> {
  return (await import('../api/operations/get-job.js')).jobAnswer(job);
}

/** Everything about a job. */
export function describeJob(job: ShownJob): Outcome {
  const { dueAt, startedAt } = timesOf(job);
  const rows: [string, Cell][] = [
    ['Job', `${job.name} #${job.id}`],
    ['State', stateOf(job)],
    ['Reason', job.state === 'cancelled' && job.error !== job.errors.at(-1)?.message ? job.error : undefined],
    ['Waiting', job.waiting?.message],
    ['Progress', progressOf(job)],
    ['Attempts', job.attempts],
    ['Created', job.createdAt],
    ['Due', dueAt],
    ['Started', startedAt],
    ['Finished', job.finishedAt],
    ['Key', job.key],
    [
      'Ordering key',
      job.holdsLine ? `${job.orderKey} (later jobs wait until this is retried or skipped)` : job.orderKey,
    ],
    ['Schedule', job.scheduleId],
    ['Event', job.eventId],
    ['Batch', job.batchId],
    ['After', job.after ?? job.afterBatch],
    ['Data version', job.dataVersion > 1 ? job.dataVersion : undefined],
    ...Object.entries(job.data).map(([name, value]): [string, Cell] => ['Data', `${name}=${value}`]),
    ...job.files.map(({ name, size, origin }): [string, Cell] => [
      'File',
      `${name} · ${sizeInWords(size)} · ${origin}`,
    ]),
    ...stepRows(job.steps),
    ['Result', job.result === null ? undefined : JSON.stringify(job.result)],
    ...job.errors.flatMap(errorRows),
    ...job.logs.map((line): [string, Cell] => ['Log', `${textOf(line.at)} ${line.message}`]),
  ];
  return { json: () => asInApi(job), lines: aligned(rows.filter(([, value]) => textOf(value) !== '')) };
}
