import { once } from 'node:events';
import { Sessions } from '../../admin/access/sessions.js';
import { Users } from '../../admin/access/users.js';
import { createAdminApp, DEFAULT_PATH } from '../../admin/index.js';
import { CORE } from '../../platform/host/platform.js';
import { createPlatform } from '../../platform/index.js';
import { FINISHED, STORES, WAITING } from './admin-seed.js';

const PAGE_REQUESTS = 40;
const SEARCH_REQUESTS = 5;

async function logIn(database) {
  const [name, password] = [`operator-${Date.now()}`, 'only for the benchmark'];
  await new Users(database).add({ tenantId: '*', name, role: 'operator', password });
  return `storejobs_session=${(await new Sessions(database).logIn(name, password, 'local')).token}`;
}

/** Each page's path for its nth request. `big` is the store with a tenth of all jobs. */
async function pathsOf(platform) {
  const { schedules, events, jobs } = platform.forTenant('store-1');
  const [[schedule], [event], types] = await Promise.all([
    schedules.list(),
    events.list(),
    platform.jobTypes.list(),
  ]);
  const [{ id: batch }] = await platform.knex('storejobs.batches').orderBy('total', 'desc').limit(1);
  const big = (path) => () => `/stores/store-1${path}`;
  const other = (path) => (n) => `/stores/store-${2 + ((n * 241) % (STORES - 1))}${path}`;
  const middle = await jobs.get(String(FINISHED / 2));
  const inStore = [
    '',
    '?range=hour',
    '?range=week',
    '/schedules',
    '/jobs',
    '/jobs?state=scheduled',
    '/jobs?state=enqueued',
    '/jobs?state=succeeded',
    '/jobs?state=failed',
    '/failures',
    '/matching-jobs/retry',
    '/batches',
    '/events',
    '/log',
    '/log?level=Error',
    '/plugins',
    '/audit',
    '/users',
    '/tokens',
    '/settings',
  ];
  const typeNamed = (name) => types.find((type) => type.name === name).jobTypeId;
  return {
    pages: {
      ...Object.fromEntries(
        [
          '/',
          '/?sort=wait',
          '/?sort=failures',
          '/?sort=health',
          '/?sort=name&offset=9000',
          '/?q=store+77',
          '/nodes',
          '/unserved',
          '/stores/*/schedules',
        ].map((path) => [path, () => path]),
      ),
      ...Object.fromEntries(inStore.map((path) => [`big store ${path || '/'}`, big(path)])),
      'big store, a schedule': big(`/schedules/${schedule.id}`),
      'big store, a finished job': (n) => big(`/jobs/${10 + (n * FINISHED) / 50}`)(),
      'big store, an enqueued job': (n) => big(`/jobs/${FINISHED + WAITING / 2 - n * 10}`)(),
      'big store, a batch of 10,000': big(`/batches/${batch}`),
      'big store, an event': big(`/events/${event.id}`),
      'big store, jobs of a type': big(`/jobs?type=${typeNamed('Job 3')}`),
      'big store, a type that has no jobs': big(`/jobs?type=${typeNamed('Recurring 1')}`),
      'big store, jobs far down the list': big(
        `/jobs?state=succeeded&cursor=-${+middle.finishedAt}000-${middle.id}`,
      ),
      'other stores /': other(''),
      'other stores /jobs': other('/jobs'),
    },
    lookups: {
      'the oldest order': big('/jobs?q=SO-1000010'),
      'another order each time': (n) => big(`/jobs?q=SO-${1_000_000 + (FINISHED / 40) * (n + 1)}`)(),
      "a shopper's address": big('/jobs?q=shopper10@example.com'),
    },
    searches: {
      'the oldest order, in everything': big('/jobs?q=SO-1000010&in=everything'),
      'a value that no job has': big('/jobs?q=nowhere'),
      "a job's id": big(`/jobs?q=${FINISHED / 2}`),
      'part of an address': big('/jobs?q=*pper77@*'),
      'an address in a log line': big('/jobs?q=buyer50@example.org'),
      'a word in many errors': big('/jobs?q=supplier'),
    },
  };
}

/** Times each page and search of a seeded platform over HTTP, as sorted milliseconds. First requests count too. */
export async function timeAdmin(url) {
  const platform = await createPlatform({ database: url });
  const server = createAdminApp(platform).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const headers = { cookie: await logIn(platform[CORE].database) };

  async function time(paths, requests) {
    const figures = {};
    for (const [name, pathOf] of Object.entries(paths)) {
      figures[name] = [];
      for (let n = 0; n < requests; n += 1) {
        const began = performance.now();
        const response = await fetch(`http://127.0.0.1:${server.address().port}${DEFAULT_PATH}${pathOf(n)}`, {
          headers,
          redirect: 'error',
        });
        await response.text();
        if (!response.ok) throw new Error(`${pathOf(n)} gave ${response.status}.`);
        figures[name].push(performance.now() - began);
      }
      figures[name].sort((a, b) => a - b);
    }
    return figures;
  }

  try {
    const { pages, lookups, searches } = await pathsOf(platform);
    return {
      pages: await time(pages, PAGE_REQUESTS),
      lookups: await time(lookups, PAGE_REQUESTS),
      searches: await time(searches, SEARCH_REQUESTS),
    };
  } finally {
    server.close();
    server.closeAllConnections();
    await platform.stop();
  }
}

/** Prints what `timeAdmin` found. */
export function printTimes({ pages, lookups, searches }) {
  for (const [title, figures] of [
    [`Pages, ${PAGE_REQUESTS} requests each`, pages],
    [`Lookups in the big store, ${PAGE_REQUESTS} each`, lookups],
    [`Other searches in the big store, ${SEARCH_REQUESTS} each`, searches],
  ]) {
    console.log(`\n${title.padEnd(44)} median     p95   worst (ms)`);
    for (const [name, sorted] of Object.entries(figures)) {
      const at = (share) => sorted[Math.ceil(share * sorted.length) - 1].toFixed(0).padStart(8);
      console.log(`  ${name.padEnd(41)}${at(0.5)}${at(0.95)}${at(1)}`);
    }
  }
}
