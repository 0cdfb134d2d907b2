import { JOB_STATES } from '../../../platform/contract/job.js';
import type { JobFilter } from '../../../platform/queue/job-finder.js';
import { parseId } from '../../../platform/support/text.js';
import { JOB_ACTIONS, type JobAction, labelOf } from '../../actions/jobs.js';
import type { Fields } from '../web/fields.js';
import type { Page } from '../web/page.js';
import { found, Refusal } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';
import { ask, BUDGET_MS } from './confirm.js';
import { noticeOf } from './job-notices.js';
import { type JobSearch, NARROWINGS, readJobSearch } from './job-search.js';

const MOST_COUNTED = 1000;

function actionOf(page: Page): JobAction {
  return found((Object.keys(JOB_ACTIONS) as JobAction[]).find((name) => name === page.param('action')));
}

async function changeSelected(page: Page, scope: Scope): Promise<void> {
  const action = actionOf(page);
  const back = page.backOr(page.storeUrl(['jobs']));
  const ids = page.form.list('id').flatMap((id) => parseId(id) ?? []);
  if (ids.length === 0) return page.redirect(back, { name: 'jobs.noneSelected', tone: 'warn' });

  const target = await scope.jobs.targetOf(action, { states: JOB_STATES, ids });
  const { jobs } = await scope.jobs.find(target, { limit: ids.length, details: false });
  const [first] = jobs;
  if (first === undefined) return page.redirect(back, noticeOf(action));
  if (action === 'delete' && !page.form.text('confirmed')) {
    const values = { count: jobs.length, shown: page.words.number(jobs.length) };
    const fields = { id: jobs.map((job) => job.id) };
    return ask(page, { name: 'delete', values, back, fields, details: jobs.map(labelOf) });
  }

  const repeat = page.form.text('confirmed') !== '';
  const done = action === 'retry' && !repeat ? await scope.jobs.withWorkDone(ids) : [];
  if (done.length > 0) {
    const details = jobs.filter((job) => done.includes(Number(job.id))).map(labelOf);
    const fields = { id: jobs.map((job) => job.id) };
    return ask(page, { name: 'repeat', values: { count: done.length }, back, fields, details });
  }

  const tally = await scope.jobs.changeListed(action, jobs, { repeat });
  const isBackGone = action === 'delete' && back === page.storeUrl(['jobs', first.id]);
  page.redirect(isBackGone ? page.storeUrl(['jobs']) : back, noticeOf(action, tally));
}

function checkedSearch(page: Page, fields: Fields): JobSearch {
  const search = readJobSearch(fields, page.words);
  if (search.error) throw new Refusal('bad_request');
  return search;
}

/** The search as a few lines for people. */
async function searchInWords({ words }: Page, scope: Scope, { typed }: JobSearch): Promise<string[]> {
  const lines = [
    (await scope.plugins.types()).find((type) => type.id === typed.type)?.name,
    typed.q && `“${typed.q}”`,
    typed.period && words.t(`range.${typed.period}`),
    (typed.from || typed.to) && `${typed.from} – ${typed.to}`.trim(),
    ...NARROWINGS.map((name) => typed[name] && words.t(`jobs.only.${name}`, { id: typed[name] })),
  ];
  return lines.flatMap((line) => line || []);
}

/** The times that the question was asked about, so that the answer applies to the same jobs. */
function pinnedTimes({ from, until }: JobFilter) {
  return { notBefore: from?.getTime(), notAfter: until?.getTime() };
}

async function askAboutMatching(page: Page, scope: Scope): Promise<void> {
  const { words } = page;
  const action = actionOf(page);
  const search = checkedSearch(page, page.query);
  const back = page.backOr(page.storeUrl(['jobs'], search.typed));
  const target = await scope.jobs.targetOf(action, search.filter);
  const { jobs } = await scope.jobs.find(target, { limit: MOST_COUNTED + 1, details: false });
  if (jobs.length === 0) return page.redirect(back, noticeOf(action));
  ask(page, {
    name: action,
    values: { count: jobs.length, shown: words.capped(jobs.length, MOST_COUNTED) },
    back,
    fields: { ...search.typed, ...pinnedTimes(target) },
    details: [
      target.states.map((state) => words.t(`state.${state}`)).join(' · '),
      ...(await searchInWords(page, scope, search)),
    ],
  });
}

async function changeMatching(page: Page, scope: Scope): Promise<void> {
  const action = actionOf(page);
  const search = checkedSearch(page, page.form);
  const { typed, cursor } = search;
  const [from, until] = [page.form.id('notBefore'), page.form.id('notAfter')];
  if (until === undefined || Math.max(until, from ?? 0) > Date.UTC(9999, 0)) throw new Refusal('bad_request');
  const filter = {
    ...search.filter,
    from: from ? new Date(from) : search.filter.from,
    until: new Date(until),
  };

  const subject = (await searchInWords(page, scope, search)).join(' · ');
  const { next, ...tally } = await scope.jobs.changeMatching(action, filter, {
    subject,
    cursor,
    budgetMs: BUDGET_MS,
  });
  const back = page.backOr(page.storeUrl(['jobs'], typed));
  if (next === undefined) return page.redirect(back, noticeOf(action, tally));
  ask(page, {
    name: 'goOn',
    values: { count: tally.changed },
    back,
    fields: { ...typed, ...pinnedTimes(filter), cursor: next },
  });
}

/** Retry, run now, cancel and delete: for one job or a selection, and for all that match a search. */
export const jobActionRoutes = [
  storeRoute('POST /selected-jobs/:action', 'admin', changeSelected),
  storeRoute('GET /matching-jobs/:action', 'admin', askAboutMatching),
  storeRoute('POST /matching-jobs/:action', 'admin', changeMatching),
];
