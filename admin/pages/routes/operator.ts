import { tidy } from '../../../platform/calendar/typed-text.js';
import { isStoreJobsError } from '../../../platform/contract/errors.js';
import { RANKINGS } from '../../actions/operator.js';
import { isError } from '../../actions/reports.js';
import type { Page } from '../web/page.js';
import { PAGE_SIZE } from '../web/paging.js';
import { found } from '../web/refusal.js';
import { route } from '../web/route.js';
import { ask, BUDGET_MS, confirmationOf, notesOn } from './confirm.js';

const actionsOf = (page: Page) => page.site.actions.acrossStores(page.access!);

async function showStores(page: Page): Promise<void> {
  const actions = actionsOf(page);
  const sort = page.query.choice('sort', RANKINGS) ?? 'backlog';
  const q = tidy(page.query.text('q'));
  const offset = page.query.count('offset') ?? 0;
  const [survey] = await Promise.all([actions.survey(), actions.refreshConcerns()]);
  const [stores, jobServers, moves] = await Promise.all([
    actions.rankStores({ ranking: sort, search: q, offset, limit: PAGE_SIZE + 1 }),
    actions.countJobServers(),
    actions.moves(),
  ]);
  page.render('stores', {
    section: 'stores',
    survey,
    surveyedAt: page.words.format(survey.takenAt, 'seconds'),
    jobServers,
    stores: stores.slice(0, PAGE_SIZE).map((store) => ({
      ...store,
      concerns: store.concerns.map((kind) => ({ kind, tone: isError(kind) ? 'bad' : 'warn' })),
    })),
    moves: moves.map((move) => ({
      ...move,
      tone: move.state === 'paused' ? 'warn' : '',
      since: page.words.format(new Date(move.since), 'full'),
    })),
    hasUnfinishedMove: moves.some(({ state }) => state !== 'moved'),
    q,
    sort,
    rankings: RANKINGS,
    pager: {
      first: offset > 0 && page.url([], { sort, q }),
      previous: offset > 0 && page.url([], { sort, q, offset: Math.max(offset - PAGE_SIZE, 0) }),
      next: stores.length > PAGE_SIZE && page.url([], { sort, q, offset: offset + PAGE_SIZE }),
    },
  });
}

function showHome(page: Page): void | Promise<void> {
  const access = page.access!;
  return access.role === 'operator' ? showStores(page) : page.redirect(page.url(['stores', access.tenantId]));
}

async function showNodes(page: Page): Promise<void> {
  const actions = actionsOf(page);
  const [nodes, dead] = await Promise.all([actions.nodes(), actions.deadNodes()]);
  page.render('nodes', { section: 'nodes', nodes, dead });
}

async function showUnserved(page: Page): Promise<void> {
  const actions = actionsOf(page);
  await actions.survey();
  const [types, jobServers] = await Promise.all([actions.unservedTypes(), actions.countJobServers()]);
  page.render('unserved', { section: 'unserved', types, jobServers });
}

async function purge(page: Page): Promise<void> {
  const back = page.url(['unserved']);
  const { jobTypeId, name } = found(
    (await page.site.platform.jobTypes.list()).find((type) => type.jobTypeId === page.param('type')),
  );
  const confirmation = confirmationOf(page);
  if (confirmation === undefined) {
    const counted = await actionsOf(page).countLeftovers(jobTypeId, BUDGET_MS);
    const { question, count: jobs, schedules, dependants } = counted;
    const values = { name, jobs, schedules };
    return ask(page, {
      name: 'purge',
      values,
      back,
      fields: { question },
      notes: notesOn(page, counted),
      dependants,
    });
  }
  try {
    const purged = await actionsOf(page).purge(jobTypeId, confirmation);
    page.redirect(back, { name: 'purged', values: { name, ...purged } });
  } catch (error) {
    if (!isStoreJobsError(error, 'job_type_served')) throw error;
    page.redirect(back, { name: 'stillServed', values: { name }, tone: 'warn' });
  }
}

/** The pages that span stores. For anyone but an operator, the first leads to their own store. */
export const operatorRoutes = [
  route('GET /', 'viewer', showHome),
  route('GET /nodes', 'operator', showNodes),
  route('GET /unserved', 'operator', showUnserved),
  route('POST /unserved/:type/purge', 'operator', purge),
];
