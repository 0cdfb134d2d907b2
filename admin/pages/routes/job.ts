import { describeCause } from '../../../platform/execution/storable.js';
import { type JobAction, type ShownWait, timesOf } from '../../actions/jobs.js';
import type { Page } from '../web/page.js';
import { found } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';
import { dataInWords } from '../wording/data-words.js';
import { stepWaitInWords } from '../wording/step-words.js';
import { rowsOfFiles } from './job-files.js';
import { RELATIVES_SHOWN, rowsOfJobs } from './job-rows.js';
import { type ExplainedJob, stepWindowOf, timelineOf, undoingInWords } from './job-timeline.js';
import { originsOf } from './origins.js';
import { runnableTypes } from './runnable-types.js';

const ERRORS_SHOWN = 25;
const LOG_LINES_SHOWN = 200;
/** The waits that only a person can end. */
const HELD_FOR_LONG = ['disabled', 'suspended', 'unserved', 'settings'];

/** Why a job waits, and where to see or change that. */
function waitInWords(page: Page, cause: ShownWait): { text: string; url?: string } {
  const { words } = page;
  const say = (name: string, values = {}) => words.t(`wait.${name}`, values);
  if ('integration' in cause) {
    const { id, name } = cause.integration;
    if (cause.reason === 'limit') return { text: say(`integration.limit.${cause.limit}`, { name }) };
    const time = cause.until && words.moment(cause.until);
    const text = say(`integration.${cause.reason === 'outage' && time ? 'nextProbe' : cause.reason}`, {
      name,
      time,
    });
    return cause.reason === 'settings' ? { text, url: page.storeUrl(['integrations', id]) } : { text };
  }
  if ('step' in cause) {
    const text = stepWaitInWords(words, cause);
    return cause.reason === 'invoke' ? { text, url: page.storeUrl(['jobs', cause.jobId]) } : { text };
  }
  switch (cause.reason) {
    case 'time':
    case 'backoff':
      return { text: say(cause.reason, { time: words.moment(cause.until) }) };
    case 'parent':
    case 'batch': {
      const { reason, parentId: id, parentState } = cause;
      const text = say(parentState === 'failed' ? `${reason}Failed` : reason, { id });
      if (parentState === 'deleted') return { text };
      return { text, url: page.storeUrl([reason === 'batch' ? 'batches' : 'jobs', id]) };
    }
    case 'key':
    case 'order':
      return {
        text: say('hasFailed' in cause ? 'orderFailed' : cause.reason, { id: cause.behindJobId }),
        url: page.storeUrl(['jobs', cause.behindJobId]),
      };
    case 'limit':
      return { text: say(`limit.${cause.limit}`) };
    case 'queue':
      return { text: say(cause.ahead === 0 ? 'next' : 'queue', { count: cause.ahead }) };
    case 'disabled':
      return { text: say('disabled'), url: page.storeUrl(['plugins']) };
    default:
      return { text: say(cause.reason) };
  }
}

/** What cancelling a job has come to, or why it was cancelled. */
function cancellationInWords({ words }: Page, job: ExplainedJob) {
  const { state, stopRequested, workDone, parentRefusal, after, afterBatch, error, errors } = job;
  if (stopRequested) return { tone: 'warn', text: words.t('job.stopRequested') };
  if (job.erased) return { tone: 'info', text: words.t('erasures.jobErased') };
  // The undoing of its steps has a banner of its own.
  if (workDone === 'part' && job.timeline!.undone > 0) return undefined;
  if (workDone)
    return { tone: workDone === 'part' ? 'info' : 'warn', text: words.t(`job.workDone.${workDone}`) };
  if (parentRefusal && !(after ?? afterBatch))
    return { tone: 'info', text: words.t('job.parentCancelled.other') };
  if (parentRefusal) {
    const key = `job.${parentRefusal}.${afterBatch ? 'batch' : 'job'}`;
    return { tone: 'info', text: words.t(key, { id: after ?? afterBatch }) };
  }
  const hasOwnReason = state === 'cancelled' && error !== undefined && error !== errors.at(-1)?.message;
  return hasOwnReason ? { tone: 'info', text: error } : undefined;
}

function isOfUse(action: JobAction, { stopRequested, parentRefusal, erased }: ExplainedJob): boolean {
  return !(action === 'cancel' && stopRequested) && !(action === 'retry' && (parentRefusal ?? erased));
}

/** Where "Run again with changes" leads, for a job that has ended and whose like the visitor may start. */
async function runAgainUrl(page: Page, scope: Scope, { id, jobTypeId, finishedAt }: ExplainedJob) {
  if (!finishedAt || !(await scope.rights()).may('run', jobTypeId)) return undefined;
  const isOffered = (await runnableTypes(scope)).some((type) => type.id === jobTypeId);
  return isOffered ? page.storeUrl(['run', jobTypeId], { again: id }) : undefined;
}

/** Whether a job runs, or is about to. One with steps may have a question to answer, which a reload would wipe. */
function isUnderWay({ state, waiting, steps }: ExplainedJob): boolean {
  const hasQuestion = steps.some((step) => step.question !== undefined && step.state === 'waiting');
  const isHeld = HELD_FOR_LONG.includes(waiting?.reason ?? '');
  return (state === 'processing' || state === 'enqueued') && !isHeld && !hasQuestion;
}

async function showJob(page: Page, scope: Scope): Promise<void> {
  const window = stepWindowOf(page);
  const job = found(await scope.jobs.explain(page.param('job'), window));
  const { dueAt, startedAt } = timesOf(job);
  const { finishedAt, childIds, result, logs, errors, waiting } = job;
  const actions = (await scope.jobs.actionsOn([job])).actions.filter((action) => isOfUse(action, job));
  page.render('job', {
    section: 'jobs',
    title: job.name,
    description: job.description,
    job,
    fields: dataInWords(page.words, job.data, job.dataSchema),
    result: typeof result === 'string' ? result : JSON.stringify(result, null, 2),
    files: rowsOfFiles(page, job),
    logs: logs.slice(-LOG_LINES_SHOWN),
    hasOlderLogs: logs.length > LOG_LINES_SHOWN,
    errors: errors
      .slice(-ERRORS_SHOWN)
      .reverse()
      .map((error) => ({ ...error, causes: error.causes.map(describeCause) })),
    olderErrors: Math.max(errors.length - ERRORS_SHOWN, 0),
    took: startedAt && finishedAt && page.words.duration(finishedAt.getTime() - startedAt.getTime()),
    wait: waiting && waitInWords(page, waiting),
    children: await rowsOfJobs(scope, childIds),
    hasMoreChildren: childIds.length > RELATIVES_SHOWN,
    cancellation: cancellationInWords(page, job),
    origins: await originsOf(page, scope, job),
    actions,
    againUrl: await runAgainUrl(page, scope, job),
    reloads: isUnderWay(job) && window.whole === undefined,
    timeline: await timelineOf(page, scope, job, actions.includes('retry')),
    undoing: undoingInWords(page, job),
    hasFailed: (job.undoing ?? job.state) === 'failed',
    maySkip: job.holdsLine && (await scope.rights()).may('cancel', job.jobTypeId),
    dueAt,
    startedAt,
    // A whole result may be too large to fetch every few seconds.
    isStill: window.whole !== undefined,
  });
}

async function skipJob(page: Page, scope: Scope): Promise<void> {
  const id = page.param('job');
  const isSkipped = found(await scope.skip(id));
  page.redirect(
    page.storeUrl(['jobs', id]),
    isSkipped ? { name: 'skipped' } : { name: 'notSkipped', tone: 'warn' },
  );
}

/** A job's own page. */
export const jobRoutes = [
  storeRoute('GET /jobs/:job', 'viewer', showJob),
  storeRoute('POST /jobs/:job/skip', 'admin', skipJob),
];
