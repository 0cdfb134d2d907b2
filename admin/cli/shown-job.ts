import { show, tidy } from '../../platform/calendar/typed-text.js';
import type { AttemptError, Job } from '../../platform/contract/job.js';
import { describeCause } from '../../platform/execution/storable.js';
import type { StoreActions } from '../actions/index.js';
import type { ShownJob } from '../actions/jobs.js';
import { mistake, type Outcome } from './outcome.js';
import { aligned, type Cell, textOf } from './terminal.js';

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

const WORK_DONE = {
  all: 'but it ran to its end',
  part: 'part of the way through',
  unknown: 'but it may have run to its end',
};

function stateOf({ state, stopRequested, workDone }: Job): string {
  if (stopRequested) return `${state}, and asked to stop`;
  return workDone ? `${state}, ${WORK_DONE[workDone]}` : state;
}

function errorRows({ attempt, message, causes }: AttemptError): [string, Cell][] {
  return [
    ['Error', `attempt ${attempt}: ${message}`],
    ...causes.map((cause): [string, Cell] => ['Caused by', describeCause(cause)]),
  ];
}

/** The API's schemas are loaded only here, as typebox would slow the start of every command. */
async function asInApi(job: ShownJob): Promise<object> {
  return (await import('../api/operations/get-job.js')).jobAnswer(job);
}

/** Everything about a job. */
export function describeJob(job: ShownJob): Outcome {
  const rows: [string, Cell][] = [
    ['Job', `${job.name} #${job.id}`],
    ['State', stateOf(job)],
    ['Reason', job.state === 'cancelled' && job.error !== job.errors.at(-1)?.message ? job.error : undefined],
    ['Waiting', job.waiting?.message],
    ['Progress', progressOf(job)],
    ['Attempts', job.attempts],
    ['Created', job.createdAt],
    ['Due', job.scheduledAt],
    ['Started', job.startedAt],
    ['Finished', job.finishedAt],
    ['Key', job.key],
    ['Schedule', job.scheduleId],
    ['Event', job.eventId],
    ['Batch', job.batchId],
    ['After', job.after ?? job.afterBatch],
    ...Object.entries(job.data).map(([name, value]): [string, Cell] => ['Data', `${name}=${value}`]),
    ['Result', job.result === null ? undefined : JSON.stringify(job.result)],
    ...job.errors.flatMap(errorRows),
    ...job.logs.map((line): [string, Cell] => ['Log', `${textOf(line.at)} ${line.message}`]),
  ];
  return { json: () => asInApi(job), lines: aligned(rows.filter(([, value]) => textOf(value) !== '')) };
}
