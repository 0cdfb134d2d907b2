import assert from 'node:assert/strict';
import { bodyParser } from '@koa/bodyparser';
import Router from '@koa/router';
import Koa from 'koa';
import mount from 'koa-mount';
import { createSession } from 'koa-session';
import { createAdmin, DEFAULT_PATH } from '../../../admin/index.js';
import { ACME_ADMIN, OPERATOR, unescapeHtml, visitAs, visitorOf } from '../../support/admin.js';
import { defineJob, times, usePlatforms } from '../../support/platform.js';

describe("the admin in a host's app", () => {
  const open = usePlatforms();
  const job = defineJob();
  const authorize = () => ACME_ADMIN;

  const HOSTS = {
    'with nothing else': (admin) => [new Koa().use(admin({ path: '/back office/' })), '/back%20office'],
    'at its root': (admin) => [new Koa().use(admin({ path: '/' })), ''],
    'under koa-mount, twice over': (admin) => [
      new Koa().use(mount('/a', new Koa().use(mount('/b', admin({ path: '/' }))))),
      '/a/b',
    ],
    'in its router': (admin) => [
      new Koa().use(new Router().all('/x{/*rest}', admin({ path: '/x' })).routes()),
      '/x',
    ],
    'behind a parser of JSON only': (admin) => [
      new Koa().use(bodyParser({ enableTypes: ['json'] })).use(admin()),
      DEFAULT_PATH,
    ],
    'behind its keys, sessions and form parser': (admin) => {
      const app = new Koa({ keys: ['for a test'] });
      return [app.use(createSession(app)).use(bodyParser()).use(admin()), DEFAULT_PATH];
    },
  };

  for (const [name, host] of Object.entries(HOSTS)) {
    it(`works ${name}`, async () => {
      const { platform, jobs } = await open({ plugins: [job] });
      const ids = await jobs.scheduleMany(job, times(40));
      const [app, base] = host((options) => createAdmin(platform, { ...options, authorize }));
      const visitor = visitorOf(app, base);

      const home = await visitor.get(base ? '' : '/');
      for (const [, link] of home.text.matchAll(/(?:href|src)="([^"#]+)/g)) {
        assert.ok(link.startsWith(base || '/'), link);
        assert.ok((await visitor.agent.get(unescapeHtml(link))).status < 400, link);
      }
      assert.match(
        (await visitor.post('/stores/acme/selected-jobs/cancel', { id: ids })).says,
        /40 jobs have been cancelled/,
      );
    });
  }

  it("sets a strict policy on its own responses, and nothing on the host's", async () => {
    const { platform } = await open();
    const app = new Koa().use(createAdmin(platform, { authorize })).use((ctx) => (ctx.body = 'the shop'));
    const { agent, get } = visitorOf(app);
    for (const path of ['/', `${DEFAULT_PATH}-board`]) {
      const { text, headers } = await agent.get(path);
      assert.equal(text, 'the shop');
      assert.deepEqual(Object.keys(headers).sort(), ['connection', 'content-length', 'content-type', 'date']);
    }
    for (const { headers } of [await get(''), await get('/nowhere')]) {
      assert.match(
        headers['content-security-policy'],
        /^default-src 'none';script-src 'self';style-src 'self';/,
      );
      assert.equal(headers['cache-control'], 'no-store');
    }
  });

  it('refuses everyone without authorize, and has no login of its own', async () => {
    const { platform } = await open();
    const visitor = visitorOf(new Koa().use(createAdmin(platform)));
    for (const path of ['', '/stores/acme', '/login']) assert.equal((await visitor.get(path)).status, 403);
  });

  it("follows the host's redirect to its login, and leaves the host's errors to it", async () => {
    const { platform } = await open();
    const ask = (decide) =>
      visitorOf(new Koa().use(createAdmin(platform, { authorize: decide }))).agent.get(DEFAULT_PATH);
    assert.equal((await ask((ctx) => ctx.redirect('/sign-in'))).headers.location, '/sign-in');
    assert.equal((await ask((ctx) => ctx.throw(401))).status, 401);
  });

  it('lets nobody in on an answer that is not whole, and tells the host why', async () => {
    const { platform } = await open();
    const answers = [
      true,
      { role: 'admin', name: 'a' },
      { ...ACME_ADMIN, tenantId: '*' },
      { ...OPERATOR, tenantId: 'acme' },
      { role: 'operator' },
    ];
    for (const answer of answers) {
      const errors = [];
      const app = new Koa().use(createAdmin(platform, { authorize: () => answer }));
      app.on('error', (error) => errors.push(error.code));
      assert.equal((await visitorOf(app).agent.get(DEFAULT_PATH)).status, 500);
      assert.deepEqual(errors, ['invalid_config']);
    }
    assert.throws(() => createAdmin(platform, { path: 'jobs' }), { code: 'invalid_config' });
    assert.throws(() => createAdmin(platform, { authorise: authorize }), { code: 'invalid_config' });
  });

  it('refuses a form without its token, from another site, or too large', async () => {
    const { platform, jobs } = await open({ plugins: [job] });
    const id = await jobs.schedule(job);
    const visitor = visitAs(platform, ACME_ADMIN);
    const cancel = (fields) => visitor.send('/stores/acme/selected-jobs/cancel', { id, ...fields });
    assert.equal((await cancel({ csrf: '' })).status, 403);
    assert.equal((await cancel({ csrf: 'guessed' })).status, 403);
    assert.equal((await cancel({ note: 'x'.repeat(100_000) })).status, 413);
    visitor.agent.set('Sec-Fetch-Site', 'same-site');
    assert.equal((await cancel({})).status, 403);
    assert.equal((await jobs.get(id)).state, 'enqueued');
  });

  it('never sends anyone off its own pages', async () => {
    const { platform } = await open();
    const visitor = visitAs(platform, ACME_ADMIN);
    for (const back of [
      'https://example.com/',
      '//example.com',
      '/\\example.com',
      `${DEFAULT_PATH}/../../x`,
    ]) {
      assert.equal(
        (await visitor.send('/preferences', { theme: 'dark', back })).headers.location,
        DEFAULT_PATH,
      );
    }
  });

  it('reaches stores whose ids are awkward in an address, and shows their names as text', async () => {
    const { platform } = await open();
    for (const id of ['..', '~.', 'a/b?c#d%', '茶 店']) {
      await platform.tenants.add({ id, name: `<i>${id}</i>` });
      const page = await visitAs(platform, { ...ACME_ADMIN, tenantId: id }).get('');
      assert.match(page.says, /All jobs are on time/);
      assert.ok(unescapeHtml(page.text).includes(`<i>${id}</i>`) && !page.text.includes('<i>'));
    }
  });

  it('says so when the database is away', async () => {
    const { platform } = await open();
    await platform.stop();
    const page = await visitAs(platform, OPERATOR).get('');
    assert.equal(page.status, 503);
    assert.match(page.says, /The database is not answering/);
  });
});
