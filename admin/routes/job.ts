import type { Job } from '../../platform/contract/job.js';
import type { WaitCause } from '../../platform/contract/wait-reason.js';
import { actionsFor } from '../../platform/monitor/job-actions.js';
import { maskData, maskText } from '../../platform/monitor/secrets.js';
import { findType } from '../../platform/storage/job-types.js';
import type { Page } from '../web/page.js';
import { found } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';
import { type Origin, parentLinks, RELATIVES_SHOWN, rowsOfJobs } from './related-jobs.js';

const ERRORS_SHOWN = 25;
const LOG_LINES_SHOWN = 200;

/** Why a job waits, and where to see or change that. */
function waitInWords(page: Page, cause: WaitCause): { text: string; url?: string } {
  const { words } = page;
  const say = (name: string, values = {}) => words.t(`wait.${name}`, values);
  switch (cause.reason) {
    case 'time':
    case 'backoff':
      return { text: say(cause.reason, { time: words.moment(cause.until) }) };
    case 'parent':
    case 'batch': {
      const { reason, parentId: id, parentState } = cause;
      const text = say(parentState === 'failed' ? `${reason}Failed` : reason, { id });
      return { text, url: page.storeUrl([reason === 'batch' ? 'batches' : 'jobs', id]) };
    }
    case 'order':
      return {
        text: say('order', { id: cause.behindJobId }),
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

function originsOf(page: Page, job: Job): Origin[] {
  const { words } = page;
  const { scheduleId, batchId, eventId } = job;
  const origins = [
    scheduleId && {
      name: 'schedule',
      text: scheduleId === job.jobTypeId ? job.name : scheduleId,
      url: page.storeUrl(['schedules', scheduleId]),
    },
    eventId && {
      name: 'event',
      text: words.t('events.number', { id: eventId }),
      url: page.storeUrl(['events', eventId]),
    },
    batchId && {
      name: 'batch',
      text: words.t('batch.number', { id: batchId }),
      url: page.storeUrl(['batches', batchId]),
    },
  ];
  return [...origins.filter((origin) => typeof origin === 'object'), ...parentLinks(page, job)];
}

/** What a job holds or has written, with its secrets masked and, except for operators, without stack traces. */
function contentsOf(job: Job, secretFields: readonly string[], withStacks: boolean) {
  const mask = (text: string | undefined) => text && maskText(text, job.data, secretFields);
  const { result, progress } = job;
  return {
    fields: Object.entries(maskData(job.data, secretFields)).map(([name, value]) => ({ name, value })),
    key: mask(job.key),
    orderKey: mask(job.orderKey),
    failure: job.state === 'failed' && mask(job.error),
    result: mask(typeof result === 'string' ? result : JSON.stringify(result, null, 2)),
    progress: progress && { ...progress, message: mask(progress.message) },
    logs: job.logs.slice(-LOG_LINES_SHOWN).map(({ at, message }) => ({ at, message: mask(message) })),
    hasOlderLogs: job.logs.length > LOG_LINES_SHOWN,
    errors: job.errors
      .slice(-ERRORS_SHOWN)
      .reverse()
      .map(({ attempt, at, message, stack }) => ({
        attempt,
        at,
        message: mask(message),
        stack: withStacks && mask(stack),
      })),
    olderErrors: Math.max(job.errors.length - ERRORS_SHOWN, 0),
  };
}

async function showJob(page: Page, scope: Scope): Promise<void> {
  const { jobs } = scope.services;
  const job = found(await jobs.get(page.param('job')));
  const { id, name, state, attempts, priority, createdAt, scheduledAt, startedAt, finishedAt } = job;
  const [type, wait, children] = await Promise.all([
    findType(scope.database, job.jobTypeId),
    finishedAt ? undefined : jobs.whyWaiting(id),
    rowsOfJobs(scope, job.childIds),
  ]);
  page.render('job', {
    section: 'jobs',
    title: name,
    description: type!.description,
    job: { id, state, attempts, priority, createdAt, scheduledAt, startedAt, finishedAt },
    ...contentsOf(job, [...type!.secretFields, ...job.eventSecretFields], page.access!.role === 'operator'),
    took: startedAt && finishedAt && page.words.duration(finishedAt.getTime() - startedAt.getTime()),
    wait: wait && waitInWords(page, wait),
    origins: originsOf(page, job),
    children,
    hasMoreChildren: job.childIds.length > RELATIVES_SHOWN,
    actions: actionsFor([state]),
  });
}

/** A job's own page. */
export const jobRoutes = [storeRoute('GET /jobs/:job', 'viewer', showJob)];
