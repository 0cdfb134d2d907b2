import assert from 'node:assert/strict';
import { defineJob, inState, rejectsWith, times, usePlatforms } from '../support/platform.js';

const idsOf = ({ jobs }) => jobs.map(({ id }) => id);
const placesOf = ({ jobs }) =>
  jobs.flatMap(({ matches }) => matches.map(({ place, field = place, text }) => `${field}: ${text}`));

describe('jobs.list', () => {
  const open = usePlatforms();

  it("filters one store's jobs by state, type and time, a page at a time, and counts them", async () => {
    const [job, other] = [defineJob(), defineJob()];
    const { jobs, globex } = await open({ plugins: [job, other] });
    const ids = await jobs.scheduleMany(job, times(5));
    const later = await jobs.schedule(other, {}, { delayMs: 60_000 });
    await globex.jobs.schedule(job);
    await jobs.cancel(ids[0]);

    assert.deepEqual(idsOf(await jobs.list({ state: ['scheduled', 'cancelled'] })), [ids[0], later]);
    assert.deepEqual(idsOf(await jobs.list({ job: other })), [later]);
    assert.deepEqual(await jobs.list({ until: '2020-01-01T00:00Z' }), { jobs: [], next: undefined });
    assert.equal((await jobs.list({ from: new Date(0) })).jobs.length, 6);
    const first = await jobs.list({ state: 'enqueued', limit: 3, count: true });
    const second = await jobs.list({ state: 'enqueued', limit: 3, cursor: first.next });
    assert.deepEqual([...idsOf(first), ...idsOf(second)], ids.slice(1).toReversed());
    assert.deepEqual([first.count, second.next], [{ value: 4, isExact: true }, undefined]);
  });

  it('refuses a bad option by its name', async () => {
    const { jobs } = await open();
    const bad = {
      state: 'done',
      search: 1100,
      searchIn: 'all',
      from: 'today',
      limit: 0,
      cursor: 'x',
      count: 1,
      q: '',
    };
    for (const [name, value] of Object.entries(bad)) {
      await rejectsWith('invalid_option', jobs.list({ [name]: value }), new RegExp(`["']${name}["']`));
    }
    await rejectsWith('unknown_job_type', jobs.list({ job: defineJob() }));
  });

  it("searches data, keys, results, errors, log lines and the type's name, and says where it matched", async () => {
    const job = defineJob(
      ({ log, attempt, data }) => {
        log('Mailing ann@example.com now');
        if (attempt === 1) throw new Error('550 bob@example.com', { cause: new Error('Mailbox full') });
        if (data.fails) throw new Error('Gave up');
        return { parcel: { tracking: 'ZX-9', grams: 1250 } };
      },
      { name: 'Send receipt', retry: { maxAttempts: 2, delayMs: 0 } },
    );
    const { jobs, globex } = await open({ plugins: [job], start: true });
    const data = { orderId: '1100', letter: `${'x '.repeat(9000)}"北京"` };
    const id = await jobs.schedule(job, data, { key: 'cart-77', orderKey: 'customer:5' });
    await inState(jobs, id, 'succeeded');

    const expected = {
      '#1100': 'orderId: 1100',
      北京: 'letter: 北京',
      'CART-77': 'key: cart-77',
      'customer:5': 'key: customer:5',
      'zx-9': 'result: ZX-9',
      '1250': 'result: 1250',
      'bob@example.com': 'error: bob@example.com',
      'mailbox full': 'error: Mailbox full',
      'ann@example.com': 'log: ann@example.com',
      receipt: 'name: receipt',
      [id]: `id: ${id}`,
    };
    for (const [search, place] of Object.entries(expected)) {
      assert.deepEqual(placesOf(await jobs.list({ search })), [place]);
      assert.deepEqual(placesOf(await jobs.list({ search, job })), [place]);
      assert.deepEqual((await globex.jobs.list({ search })).jobs, []);
    }
    for (const search of ['110', 'nn@example.com', 'example', 'orderId', 'listing.test.ts', 'null']) {
      assert.deepEqual((await jobs.list({ search })).jobs, [], search);
    }
    await inState(jobs, await jobs.schedule(job, { fails: 'yes' }), 'failed');
    assert.deepEqual(placesOf(await jobs.list({ search: 'gave up' })), ['error: Gave up']);
  });

  it('fills each page of a search, however many near misses lie between its jobs', async () => {
    const job = defineJob();
    const { jobs } = await open({ plugins: [job] });
    const isWanted = (n) => n % 40 === 0;
    const ids = await jobs.scheduleMany(
      job,
      times(280, (n) => ({ to: `${isWanted(n) ? '' : 'jo.'}ann@example.com` })),
    );
    await Promise.all(ids.slice(0, 130).map((id) => jobs.cancel(id)));
    const pages = [];
    for (let cursor; pages.length === 0 || cursor; cursor = pages.at(-1).next) {
      pages.push(await jobs.list({ search: 'ann@example.com', limit: 3, cursor, count: true }));
    }
    assert.deepEqual(
      pages.map((page) => [page.jobs.length, page.count.value]),
      [
        [3, 7],
        [3, 7],
        [1, 7],
      ],
    );
    assert.deepEqual(pages.flatMap(idsOf).sort(), ids.filter((_, n) => isWanted(n)).sort());
  });

  it('never matches or shows a secret, even where it was stored before its field became secret', async () => {
    const token = 'sk_live_51Hx9q2Z';
    const job = defineJob(
      ({ data, log }) => {
        log(`Calling with ${data.token}`);
        if (data.fails) throw new Error(`Refused ${data.token}`);
        return { url: `https://example.com/?key=${data.token}`, token: 'renewed' };
      },
      { retry: { maxAttempts: 1 }, lookupFields: ['token'] },
    );
    const { jobs, database } = await open({ plugins: [job], start: true });
    await inState(jobs, await jobs.schedule(job, { token }, { key: token }), 'succeeded');
    await inState(jobs, await jobs.schedule(job, { page: 'x'.repeat(9000), fails: 'yes', token }), 'failed');
    assert.equal((await jobs.list({ search: token })).jobs.length, 2);

    await open({ database, plugins: [{ ...job, lookupFields: [], secretFields: ['token'] }] });
    for (const search of [token, 'sk_live*', '*51H*', 'renewed', '••••', 'with sk*']) {
      assert.deepEqual((await jobs.list({ search })).jobs, [], search);
    }
    for (const search of [undefined, 'calling', 'refused', 'https']) {
      const shown = JSON.stringify(await jobs.list({ search }));
      assert.ok(shown.includes('••••') && !shown.includes('51H'), shown);
    }
  });

  it('gives the start of data that is too large for a list, with the lookup fields first', async () => {
    const job = defineJob(undefined, { lookupFields: ['orderId'] });
    const { jobs } = await open({ plugins: [job] });
    await jobs.schedule(job, { html: 'é'.repeat(20_000), orderId: '1100' });
    const [{ data, dataPreview }] = (await jobs.list()).jobs;
    assert.equal(data, undefined);
    assert.deepEqual(Object.entries(dataPreview), [
      ['orderId', '1100'],
      ['html', `${'é'.repeat(99)}…`],
    ]);
  });
});
