import { JOB_STATES } from '../../../platform/contract/job.js';
import { parseId } from '../../../platform/support/text.js';
import {
  appliesTo,
  emptyTally,
  JOB_ACTIONS,
  type JobAction,
  labelOf,
  type Tally,
} from '../../actions/jobs.js';
import type { Fields } from '../web/fields.js';
import type { Notice, Page } from '../web/page.js';
import { found, Refusal } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';
import { ask, BUDGET_MS, confirmationOf, notesOn } from './confirm.js';
import { noticeOf } from './job-notices.js';
import { type JobSearch, NARROWINGS, readJobSearch } from './job-search.js';

type Matches = Awaited<ReturnType<Scope['jobs']['countMatching']>>;

function actionOf(page: Page): JobAction {
  return found((Object.keys(JOB_ACTIONS) as JobAction[]).find((name) => name === page.param('action')));
}

async function changeSelected(page: Page, scope: Scope): Promise<void> {
  const action = actionOf(page);
  const back = page.backOr(page.storeUrl(['jobs']));
  const ids = page.form.list('id').flatMap((id) => parseId(id) ?? []);
  if (ids.length === 0) return page.redirect(back, { name: 'jobs.noneSelected', tone: 'warn' });

  const target = await scope.jobs.targetOf(action, { states: JOB_STATES, ids });
  const listed = await scope.jobs.find(target, { limit: ids.length, details: false });
  const selected = listed.jobs.filter(appliesTo(action));
  const jobs = await scope.jobs.changeable(action, selected);
  const [first] = jobs;
  if (first === undefined)
    return page.redirect(back, noticeOf(action, { ...emptyTally(), forbidden: selected.length }));
  // A question carries the whole selection along, so that its answer says how many were left alone.
  const fields = { id: selected.map((job) => job.id) };
  const notes = jobs.length < selected.length ? [page.words.t('confirm.leavesSome')] : [];
  if (action === 'delete' && !page.form.text('confirmed')) {
    const values = { count: jobs.length, shown: page.words.number(jobs.length) };
    const dependants = await scope.jobs.dependants(jobs);
    return ask(page, { name: 'delete', values, back, fields, details: jobs.map(labelOf), notes, dependants });
  }

  const repeat = page.form.text('confirmed') !== '';
  const done =
    action === 'retry' && !repeat ? await scope.jobs.withWorkDone(jobs.map((job) => Number(job.id))) : [];
  if (done.length > 0) {
    const details = jobs.filter((job) => done.includes(Number(job.id))).map(labelOf);
    return ask(page, { name: 'repeat', values: { count: done.length }, back, fields, details, notes });
  }

  const tally = await scope.jobs.changeListed(action, selected, { repeat });
  const isBackGone = action === 'delete' && tally.undoing === 0 && back === page.storeUrl(['jobs', first.id]);
  page.redirect(
    isBackGone ? page.storeUrl(['jobs']) : back,
    noticeOf(action, tally, page.form.text('confirmed') ? ids.length : 0),
  );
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

/** Going back from an answer asks the question again, so finding no jobs must not read as if that answer had failed. */
function whyNoneApply({ notDue, workDone, leavesSome }: Matches): Notice {
  if (workDone > 0) return { name: 'jobs.workDone', values: { count: workDone } };
  if (notDue > 0) return { name: 'jobs.noneDue' };
  return { name: leavesSome ? 'jobs.nonePermitted' : 'jobs.noneLeft' };
}

async function askAboutMatching(page: Page, scope: Scope): Promise<void> {
  const { words } = page;
  const action = actionOf(page);
  const search = checkedSearch(page, page.query);
  const back = page.backOr(page.storeUrl(['jobs'], search.typed));
  const counted = await scope.jobs.countMatching(action, search.filter, BUDGET_MS);
  const { question, count, states, dependants } = counted;
  if (count === 0) return page.redirect(back, { ...whyNoneApply(counted), tone: 'warn' });
  const leftOut = (['notDue', 'workDone'] as const).filter((cause) => counted[cause] > 0);
  ask(page, {
    name: action,
    values: { count, shown: words.number(count) },
    back,
    fields: { ...search.typed, question, counted: count },
    details: [
      states.map((state) => words.t(`state.${state}`)).join(' · '),
      ...(await searchInWords(page, scope, search)),
    ],
    notes: [
      ...notesOn(page, counted),
      ...leftOut.map((cause) => words.t(`confirm.${cause}`, { count: counted[cause] })),
      ...(counted.leavesSome ? [words.t('confirm.leavesSome')] : []),
    ],
    dependants,
  });
}

/** Adds what the earlier requests of the same answer did, which its form carries along. */
function withEarlier(form: Fields, tally: Tally): Tally {
  const total = emptyTally();
  for (const name of Object.keys(total) as (keyof Tally)[])
    total[name] = tally[name] + (form.count(name) ?? 0);
  return total;
}

async function changeMatching(page: Page, scope: Scope): Promise<void> {
  const action = actionOf(page);
  const search = checkedSearch(page, page.form);
  const confirmation = confirmationOf(page);
  if (confirmation === undefined) throw new Refusal('stale_form');

  const { tally, next } = await scope.jobs.changeCounted(action, confirmation, {
    subject: (await searchInWords(page, scope, search)).join(' · '),
    states: search.filter.states,
    budgetMs: BUDGET_MS,
  });
  const [total, counted] = [withEarlier(page.form, tally), page.form.count('counted')];
  const back = page.backOr(page.storeUrl(['jobs'], search.typed));
  if (next === undefined) return page.redirect(back, noticeOf(action, total, counted));
  const fields = { ...search.typed, ...next, ...total, counted };
  ask(page, { name: 'goOn', values: { count: total.changed }, back, fields });
}

/** Retry, run now, cancel and delete: for one job or a selection, and for all that match a search. */
export const jobActionRoutes = [
  storeRoute('POST /selected-jobs/:action', 'admin', changeSelected),
  storeRoute('GET /matching-jobs/:action', 'admin', askAboutMatching),
  storeRoute('POST /matching-jobs/:action', 'admin', changeMatching),
];
