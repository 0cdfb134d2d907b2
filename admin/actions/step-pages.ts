import type { Job } from '../../platform/contract/job.js';
import { defineRoutine } from '../../platform/database/define-routine.js';
import { stepFrom, type StepRow } from '../../platform/queue/job-steps.js';
import type { ActionContext } from './context.js';

const STEPS_PER_PAGE = 50;
/** A job's results can take 50 MB together, and its page is fetched every few seconds. */
const LONGEST_RESULT_BYTES = 4000;

/** Which of a job's steps to read. By default it is the last page. */
export interface StepWindow {
  page?: number | undefined;
  /** Leaves out the steps that have succeeded, unless their undo is in trouble. */
  onlyUnsettled?: boolean;
  /** The number of a step to read whole, with the page that it is on. */
  whole?: number | undefined;
}

/** Some of a job's steps, with counts of them all. */
export interface StepPage {
  total: number;
  unsettled: number;
  undone: number;
  undosFailed: number;
  /** The number of the last step whose work still stands, or 0. */
  lastKeptWork: number;
  /** When the first began, in milliseconds since the epoch. */
  firstAt: number | null;
  page: number;
  pages: number;
}

/** `no` is the step's number. A step that is done anew gets another, so a form from before cannot act on it. */
type NumberedRow = StepRow & { no: number; resultBytes: number };

const pageOfSteps = defineRoutine('page_of_steps', {
  tenantId: 'tenant',
  id: 'bigint',
  onlyUnsettled: 'boolean',
  page: 'int?',
  whole: 'int?',
  size: 'int',
  longest: 'int',
}).returning<StepPage & { rows: NumberedRow[] }>();

/** One page of a job's steps, not yet masked. `timeline.marks` has an entry for each. */
export async function readStepPage({ database, tenantId }: ActionContext, job: Job, window: StepWindow) {
  const { rows, ...counts } = await database.call(pageOfSteps, {
    tenantId,
    id: Number(job.id),
    onlyUnsettled: window.onlyUnsettled ?? false,
    page: window.page === undefined ? undefined : Math.max(window.page, 1),
    whole: window.whole,
    size: STEPS_PER_PAGE,
    longest: LONGEST_RESULT_BYTES,
  });
  const marks = rows.map(({ no, resultBytes, result }) => ({
    no,
    isLeftOut: resultBytes > 0 && result === null,
  }));
  return {
    steps: rows.map((row) => stepFrom(row, job.state === 'processing')),
    timeline: { ...counts, marks },
  };
}
