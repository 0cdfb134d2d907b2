import type { AwaitedEvent, Decision, JobStep, StepState } from '../../../platform/contract/steps.js';
import { storableText } from '../../../platform/support/text.js';
import type { StepWindow } from '../../actions/step-pages.js';
import type { Page } from '../web/page.js';
import type { Scope } from '../web/route.js';
import { purposeInWords, untilInWords } from '../wording/step-words.js';
import { decisionForm } from './approvals.js';
import { jobUrls } from './job-rows.js';

const LONGEST_GLIMPSE = 240;

const TONES: Record<StepState, string> = {
  running: 'info',
  waiting: 'warn',
  retrying: 'warn',
  succeeded: 'good',
  failed: 'bad',
  timedOut: 'warn',
  cancelled: '',
  undoing: 'warn',
  undone: '',
  undoFailed: 'bad',
};

/** A job as its page gets it. */
export type ExplainedJob = NonNullable<Awaited<ReturnType<Scope['jobs']['explain']>>>;

/** The steps that a page's address asks for. */
export function stepWindowOf({ query }: Page): StepWindow {
  const onlyUnsettled = query.choice('steps', ['unsettled']) !== undefined;
  return { page: query.count('page'), onlyUnsettled, whole: query.count('step') };
}

function resultInWords(step: JobStep, isWhole: boolean) {
  if (step.kind === 'approval' || step.result === undefined) return {};
  const value = step.kind === 'event' ? (step.result as AwaitedEvent).data : step.result;
  const text = typeof value === 'string' ? value : JSON.stringify(value, null, isWhole ? 2 : 0);
  const result = isWhole ? text : storableText(text, LONGEST_GLIMPSE);
  return { result, isCut: !isWhole && text.length > LONGEST_GLIMPSE };
}

/** An approval that has been answered has succeeded as a step, whatever the answer. People want to see the answer. */
function stateInWords({ words }: Page, { kind, state, result }: JobStep) {
  if (kind !== 'approval' || result === undefined)
    return { tone: TONES[state], label: words.t(`steps.state.${state}`) };
  const { approved, by, comment } = result as Partial<Decision>;
  return {
    tone: approved ? 'good' : 'bad',
    label: words.t(approved ? 'steps.approved' : 'steps.rejected'),
    by,
    comment,
  };
}

function pagerOfSteps(page: Page, job: ExplainedJob, steps: string | undefined) {
  const { page: number, pages } = job.timeline!;
  // The last page has no number in its address, so that it follows a job which is still adding steps.
  const urlOf = (to: number) =>
    `${page.storeUrl(['jobs', job.id], { steps, page: to < pages ? to : undefined })}#steps`;
  return {
    number,
    pages,
    ...(number > 1 && { first: urlOf(1), previous: urlOf(number - 1) }),
    ...(number < pages && { next: urlOf(number + 1), last: urlOf(pages) }),
  };
}

/** What has become of undoing a job's steps, for the top of its page. */
export function undoingInWords(page: Page, { id, undoing, finishedAt, timeline }: ExplainedJob) {
  const { undone, undosFailed } = timeline!;
  const url = `${page.storeUrl(['jobs', id], { steps: 'unsettled' })}#steps`;
  return [
    undosFailed > 0 && { tone: 'bad', text: page.words.t('steps.undosFailed', { count: undosFailed }), url },
    undoing && { tone: 'warn', text: page.words.t(`steps.undoing.${undoing}`) },
    finishedAt && undone > 0 && { tone: 'info', text: page.words.t('steps.undone', { count: undone }) },
  ].filter(Boolean);
}

/** A job's steps as the `timeline` partial takes them, unless it has none. */
export async function timelineOf(page: Page, scope: Scope, job: ExplainedJob, canRetry: boolean) {
  const { words } = page;
  const { total, unsettled, lastKeptWork, marks } = job.timeline!;
  if (total === 0) return undefined;
  const { onlyUnsettled, whole } = stepWindowOf(page);
  const steps = onlyUnsettled ? 'unsettled' : undefined;
  const urlWith = (query: object) => page.storeUrl(['jobs', job.id], { ...query });
  const urlOfJob = await jobUrls(
    page,
    scope,
    job.steps.flatMap(({ jobId }) => jobId ?? []),
  );
  const rights = await scope.rights();

  const rows = job.steps.map((step, index) => {
    const { no, isLeftOut } = marks[index]!;
    const { kind, state, startedAt, endedAt, jobId, until } = step;
    const { result, isCut } = resultInWords(step, no === whole);
    const event = kind === 'event' ? (step.result as AwaitedEvent | undefined) : undefined;
    const isOpen = kind === 'approval' && state === 'waiting' && until! > new Date();
    return {
      ...step,
      ...stateInWords(page, step),
      no,
      result,
      wholeUrl: (isCut || isLeftOut) && `${urlWith({ steps, step: no })}#step-${no}`,
      purpose: purposeInWords(words, step),
      until: untilInWords(words, step),
      took: endedAt && words.duration(endedAt.getTime() - startedAt.getTime()),
      attempts: step.attempts > 1 && words.t('steps.attempts', { count: step.attempts }),
      invoked: jobId && { name: words.t('job.number', { id: jobId }), url: urlOfJob(jobId) },
      answeredBy: event && words.t('steps.answeredBy', { key: event.routingKey, id: event.id }),
      decision: isOpen && decisionForm(page, job.id, no),
      canRetry: canRetry && (rights.may('run', job.jobTypeId) || no > lastKeptWork),
    };
  });
  const views = [
    { name: 'all', count: total, url: `${urlWith({})}#steps`, isCurrent: !onlyUnsettled },
    {
      name: 'unsettled',
      count: unsettled,
      url: `${urlWith({ steps: 'unsettled' })}#steps`,
      isCurrent: onlyUnsettled,
    },
  ];
  const pager = job.timeline!.pages > 1 ? pagerOfSteps(page, job, steps) : undefined;
  const hasUndosToRetry = job.timeline!.undosFailed > 0 && job.finishedAt !== undefined && !job.erased;
  const canRetryUndos = hasUndosToRetry && rights.may('retry', job.jobTypeId);
  return { rows, pager, canRetryUndos, views: (pager !== undefined || onlyUnsettled) && views };
}
