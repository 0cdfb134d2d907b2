import { DEFAULT_EXCHANGE, type PublishedEvent } from '../../../platform/contract/events.js';
import { maskData } from '../../../platform/support/mask-data.js';
import { Secrets } from '../../../platform/support/secrets.js';
import type { Page } from '../web/page.js';
import { pageById } from '../web/paging.js';
import { found } from '../web/refusal.js';
import { type Scope, storeRoute } from '../web/route.js';
import { fieldsOf, glimpse, jobUrls, RELATIVES_SHOWN, rowsOfJobs } from './job-rows.js';

const JOBS_IN_A_ROW = 3;

function nameOf({ words }: Page, { routingKey, exchange, data, secretFields }: PublishedEvent): string {
  const key = Secrets.of(data, secretFields).mask(routingKey);
  return key || (exchange === DEFAULT_EXCHANGE ? words.t('events.unnamed') : exchange);
}

async function listEvents(page: Page, scope: Scope): Promise<void> {
  const { rows, pager } = await pageById(
    page.query,
    ({ before, limit }) => scope.reports.events().list({ before: before?.toString(), limit }),
    scope.counts.events,
    (query) => page.storeUrl(['events'], query),
  );
  const shown = rows.flatMap((event) => event.jobs.slice(0, JOBS_IN_A_ROW).map((job) => job.id));
  const urlOf = await jobUrls(page, scope, shown);
  const events = rows.map((event) => ({
    id: event.id,
    name: nameOf(page, event),
    publishedAt: event.publishedAt,
    fields: glimpse(maskData(event.data, event.secretFields)),
    jobs: event.jobs.slice(0, JOBS_IN_A_ROW).map(({ id, name }) => ({ name, url: urlOf(id) })),
    moreJobs: Math.max(event.jobs.length - JOBS_IN_A_ROW, 0),
  }));
  page.render('events', { section: 'events', events, pager });
}

async function showEvent(page: Page, scope: Scope): Promise<void> {
  const event = found(await scope.reports.events().get(page.param('event')));
  const { id, exchange, publishedAt, data, secretFields } = event;
  const secrets = Secrets.of(data, secretFields);
  const existing = await scope.jobs.existing(event.jobs.map((job) => job.id));
  const left = event.jobs.filter((job) => existing.has(job.id));
  page.render('event', {
    section: 'events',
    title: nameOf(page, event),
    event: { id, exchange, publishedAt },
    fields: fieldsOf(maskData(data, secretFields)),
    headers: fieldsOf(maskData(event.headers, secretFields)).map(({ name, value }) => ({
      name,
      value: secrets.mask(value),
    })),
    jobs: await rowsOfJobs(
      scope,
      left.map((job) => job.id),
    ),
    madeNone: event.jobs.length === 0,
    gone: event.jobs.length - left.length,
    otherJobs: left.slice(RELATIVES_SHOWN),
  });
}

/** A store's events, and the jobs that they made. */
export const eventRoutes = [
  storeRoute('GET /events', 'viewer', listEvents),
  storeRoute('GET /events/:event', 'viewer', showEvent),
];
