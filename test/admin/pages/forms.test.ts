import assert from 'node:assert/strict';
import Koa from 'koa';
import { createAdmin, createAdminApp, DEFAULT_PATH } from '../../../admin/index.js';
import { DEFAULT_RETENTION } from '../../../platform/contract/retention.js';
import { CORE } from '../../../platform/host/platform.js';
import { expireRows, expiries } from '../../../platform/maintenance/expiries.js';
import {
  ACME_ADMIN,
  addUser,
  formOn,
  logIn,
  OPERATOR,
  PASSWORD,
  visitAs,
  visitorOf,
} from '../../support/admin.js';
import { defineJob, times, usePlatforms } from '../../support/platform.js';
import { until } from '../../support/until.js';

const TOKENS = '/stores/acme/tokens';
const USERS = '/stores/acme/users';
const secretOn = (page) => /class="secret">([^<]+)/.exec(page.text)?.[1];

describe('a form of the admin', () => {
  const open = usePlatforms();
  const job = defineJob();

  it('acts once however many nodes get it at once, and each gives the first result', async () => {
    const { platform, database, sql } = await open();
    const nodes = [platform, (await open({ database })).platform].map((each) =>
      createAdmin(each, { authorize: () => ACME_ADMIN }),
    );
    let requests = 0;
    const owner = visitorOf(new Koa().use((ctx, next) => nodes[(requests += 1) % 2](ctx, next)));
    await owner.post('/preferences');
    const form = { ...formOn(await owner.get(TOKENS)), name: 'Warehouse' };

    const pages = await Promise.all(times(6, () => owner.post(TOKENS, form)));
    assert.deepEqual(new Set(pages.map(secretOn)), new Set([secretOn(pages[0])]));
    assert.match(secretOn(pages[0]), /^sj_/);
    assert.equal((await sql('SELECT FROM storejobs.api_tokens')).length, 1);

    await owner.post(TOKENS, { ...form, name: 'Another from the same page' });
    await owner.post(TOKENS, { ...form, ...formOn(await owner.get(TOKENS)) });
    assert.equal((await sql('SELECT FROM storejobs.api_tokens')).length, 3);
  });

  it('does not act again when it could, and says so if the repeat comes late', async () => {
    const { platform, jobs, sql } = await open({ plugins: [job] });
    const id = await jobs.schedule(job);
    await jobs.cancel(id);
    const owner = visitAs(platform, ACME_ADMIN);
    const form = formOn(await owner.get(`/stores/acme/jobs/${id}`));
    const retry = async () => (await owner.post('/stores/acme/selected-jobs/retry', form)).says;
    assert.match(await retry(), /^ The job will be tried again/);
    await jobs.cancel(id);
    assert.match(await retry(), /^ The job will be tried again/);
    await sql(`UPDATE storejobs.sent_forms SET created_at = now() - interval '1 min'`);
    assert.match(
      await retry(),
      /had been sent before, so nothing was done this time.* The job will be tried/,
    );
    assert.equal((await jobs.get(id)).state, 'cancelled');
  });

  it('shows a new password again, but briefly, to its sender only, and stores it unreadably', async () => {
    const { platform, sql } = await open();
    await addUser(platform, ACME_ADMIN);
    await addUser(platform, OPERATOR);
    const clerk = await addUser(platform, { ...ACME_ADMIN, name: 'clerk' });
    const owner = await logIn(platform, 'owner');
    const path = `${USERS}/${clerk.id}/password`;
    const answer = formOn(await owner.post(path));
    const page = await owner.post(path, answer);
    const password = secretOn(page);
    assert.equal(secretOn(await owner.reload(page)), password);
    assert.equal(secretOn(await owner.post(path, answer)), password);
    await logIn(platform, 'clerk', password);

    const stored = await sql(`SELECT id, encode(answer, 'escape') FROM storejobs.sent_forms`);
    assert.doesNotMatch(JSON.stringify(stored), new RegExp(`${password}|clerk|session|${answer.csrf}`));
    assert.equal(secretOn(await (await logIn(platform, 'owner')).reload(page)), undefined);
    await owner.post('/login', { name: 'ops', password: PASSWORD });
    assert.equal(secretOn(await owner.reload(page)), undefined);

    await owner.post('/login', { name: 'owner', password: PASSWORD });
    await sql(`UPDATE storejobs.sent_forms SET created_at = now() - interval '11 min'`);
    const later = await owner.reload(page);
    assert.equal(secretOn(later), undefined);
    assert.match(later.says, /no longer shown/);
  });

  it('gives the first result even if that ended the login', async () => {
    const { platform, sql } = await open();
    await addUser(platform, ACME_ADMIN);
    const owner = visitorOf(createAdminApp(platform));
    const login = { ...formOn(await owner.get('/login')), name: 'owner', password: PASSWORD };
    const logins = [await owner.send('/login', login), await owner.send('/login', login)];
    assert.equal(
      new Set(logins.map(({ headers }) => /session=[^;]+/.exec(headers['set-cookie'])[0])).size,
      1,
    );
    assert.equal((await sql('SELECT FROM storejobs.user_sessions')).length, 1);

    const password = 'a longer new one';
    const form = { ...formOn(await owner.get('/account')), current: PASSWORD, password, repeated: password };
    assert.match((await owner.post('/account', form)).says, /Your password has been changed/);
    assert.match((await owner.post('/account', form)).says, /Your password has been changed/);
  });

  it('keeps its errors through a reload, but not for going back after a good save', async () => {
    const { platform } = await open();
    const owner = visitAs(platform, ACME_ADMIN);
    const refused = await owner.post(TOKENS, { name: ' ', readOnly: 'yes' });
    assert.match((await owner.reload(refused)).text, /aria-invalid[^]*value="yes" checked/);
    await owner.post(TOKENS, { ...formOn(refused), name: 'Warehouse' });
    const back = await owner.reload(refused);
    assert.equal(back.status, 200);
    assert.doesNotMatch(back.text, /aria-invalid/);
  });

  it('shows its secret even if the answer cannot be stored, and then does not claim to know the result', async () => {
    const { platform, sql } = await open();
    await sql('ALTER TABLE storejobs.sent_forms ADD CHECK (answer IS NULL)');
    const owner = visitAs(platform, ACME_ADMIN);
    const form = { ...formOn(await owner.get(TOKENS)), name: 'Warehouse' };
    assert.match(secretOn(await owner.post(TOKENS, form)), /^sj_/);
    await sql(`UPDATE storejobs.sent_forms SET created_at = now() - interval '1 min'`);
    assert.match((await owner.post(TOKENS, form)).says, /already been sent.*or was cut short/);
    assert.equal((await sql('SELECT FROM storejobs.api_tokens')).length, 1);
  });

  it('says that a login has expired, and has what was typed, but for passwords, after the next', async () => {
    const { platform, sql } = await open();
    await addUser(platform, ACME_ADMIN);
    const owner = await logIn(platform, 'owner');
    const form = {
      ...formOn(await owner.get(USERS)),
      name: 'Half typed',
      role: 'viewer',
      password: PASSWORD,
    };
    await sql('UPDATE storejobs.user_sessions SET expires_at = now()');
    const login = await owner.post(USERS, form);
    assert.match(login.says, /Your login has expired, so nothing was changed/);
    const refused = await owner.post('/login', { ...formOn(login), name: 'owner', password: 'a slip' });

    const page = await owner.post('/login', { ...formOn(refused), name: 'owner', password: PASSWORD });
    assert.match(page.says, /What you typed is below/);
    assert.match(page.text, /value="Half typed"[^]*value="viewer" checked/);
    assert.ok(!page.text.includes(PASSWORD));
    assert.equal((await sql('SELECT FROM storejobs.users')).length, 1);
    assert.doesNotMatch((await owner.get(USERS)).text, /Half typed/);
  });

  it('is forgotten after a day, and with its store', async () => {
    const { platform, sql } = await open();
    const operator = visitAs(platform, OPERATOR);
    const question = await operator.post('/stores/acme/suspend');
    assert.ok(question.req.path.startsWith(`${DEFAULT_PATH}/answers/`));
    await sql(`UPDATE storejobs.sent_forms SET created_at = now() - interval '25 h'`);
    await operator.post('/stores/globex/tokens', { name: 'Theirs' });
    const count = async () => (await sql('SELECT FROM storejobs.sent_forms')).length;

    const expiry = expiries(DEFAULT_RETENTION).find(({ table }) => table === 'sent_forms');
    for await (const _ of expireRows(platform[CORE].database, expiry));
    assert.equal(await count(), 1);
    assert.match((await operator.reload(question)).says, /This page has expired/);
    await platform.tenants.remove('globex');
    await until(async () => (await count()) === 0);
  });
});
