import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { ApiTokens } from '../../../admin/access/api-tokens.js';
import { Sessions } from '../../../admin/access/sessions.js';
import { createAdminApp, DEFAULT_PATH } from '../../../admin/index.js';
import { CORE } from '../../../platform/host/platform.js';
import {
  ACME_ADMIN,
  ACME_VIEWER,
  addUser,
  logIn,
  OPERATOR,
  PASSWORD,
  visitAs,
  visitorOf,
} from '../../support/admin.js';
import { times, usePlatforms } from '../../support/platform.js';

const secretOn = (page) => /class="secret">([^<]+)/.exec(page.text)[1];
const isLoggedIn = async (visitor) =>
  !/^ (Your login has expired.* )?Log in /.test((await visitor.get('')).says);

describe("the standalone admin's users", () => {
  const open = usePlatforms();

  it('log in by a name as typed, return to the page asked for, and leave no password or token in the database', async () => {
    const { platform, sql } = await open();
    await addUser(platform, ACME_ADMIN);
    const visitor = visitorOf(createAdminApp(platform));
    const [back] = (await visitor.get('/stores/acme/jobs?state=failed')).hidden.back;
    const { headers } = await visitor.send('/login', { name: ' Ｏwner ', password: PASSWORD, back });

    assert.equal(headers.location, `${DEFAULT_PATH}/stores/acme/jobs?state=failed`);
    const [, token] =
      /^storejobs_session=([^;]+); path=\/manage\/monitor\/jobs; .*samesite=lax; httponly/.exec(
        headers['set-cookie'][0],
      );
    const stored = JSON.stringify(
      await sql('SELECT * FROM storejobs.users JOIN storejobs.user_sessions ON id = user_id'),
    );
    assert.match(stored, /"scrypt\$/);
    assert.ok(!stored.includes(PASSWORD) && !stored.includes(token));
  });

  it('get five tries, however many come at once, and do not lock out the same user elsewhere', async () => {
    const { platform, sql } = await open();
    await addUser(platform, ACME_ADMIN);
    const visitor = visitorOf(createAdminApp(platform));
    const attempt = (password) => visitor.post('/login', { name: 'owner', password });
    assert.match((await attempt('wrong')).says, /do not match/);
    const statuses = (await Promise.all(times(9, () => attempt('wrong')))).map(({ status }) => status);
    assert.equal(statuses.filter((status) => status === 422).length, 4);

    const throttled = await attempt(PASSWORD);
    assert.equal(throttled.status, 429);
    assert.match(throttled.says, /Try again in 15 minutes/);
    const elsewhere = await new Sessions(platform[CORE].database).logIn('owner', PASSWORD, 'another address');
    assert.equal(elsewhere.outcome, 'accepted');

    await sql(`UPDATE storejobs.login_attempts SET expires_at = now() - interval '1 s'`);
    assert.equal((await attempt(PASSWORD)).status, 200);
  });

  it('are no longer locked out once their password has been reset', async () => {
    const { platform, sql } = await open();
    const clerk = await addUser(platform, ACME_VIEWER);
    await addUser(platform, ACME_ADMIN);
    const owner = await logIn(platform, 'owner');
    const attempt = (password) => new Sessions(platform[CORE].database).logIn('clerk', password, 'home');
    await attempt('wrong');
    await sql('UPDATE storejobs.login_attempts SET count = 5');
    assert.equal((await attempt(PASSWORD)).outcome, 'throttled');
    const reset = await owner.post(`/stores/acme/users/${clerk.id}/password`, { confirmed: 'yes' });
    assert.equal((await attempt(secretOn(reset))).outcome, 'accepted');
  });

  for (const [limit, most, name, address] of [
    ['one user from one address', 5, 'owner', 'home'],
    ['one address', 50, 'someone else', 'home'],
    ['one user', 100, 'owner', 'elsewhere'],
  ] as const) {
    it(`get ${most} tries for ${limit} over all nodes, even if a node’s clock is ahead`, async () => {
      const { platform, database, sql } = await open();
      const other = (await open({ database })).platform;
      await new Sessions(platform[CORE].database).logIn('owner', 'wrong', 'home');
      await sql('UPDATE storejobs.login_attempts SET count = ?', [most - 1]);

      const clock = mock.method(Date, 'now', () => new Date().getTime() + 3_600_000);
      try {
        const attempt = () => new Sessions(other[CORE].database).logIn(name, 'wrong', address);
        assert.deepEqual([(await attempt()).outcome, (await attempt()).outcome], ['refused', 'throttled']);
      } finally {
        clock.mock.restore();
      }
    });
  }

  it('are logged out for good by logging out, and by time', async () => {
    const { platform, sql } = await open();
    await addUser(platform, OPERATOR);
    const [leaving, staying] = [await logIn(platform, 'ops'), await logIn(platform, 'ops')];
    assert.match((await leaving.post('/logout')).says, /You have logged out/);
    assert.equal((await sql('SELECT FROM storejobs.user_sessions')).length, 1);
    assert.deepEqual([await isLoggedIn(leaving), await isLoggedIn(staying)], [false, true]);

    await sql('UPDATE storejobs.user_sessions SET expires_at = now()');
    assert.equal(await isLoggedIn(staying), false);
    const update = await staying.agent.get(DEFAULT_PATH).set('HX-Request', 'true');
    assert.equal(update.status, 403);
  });

  it("are added, demoted and removed by their store's admin, each with effect at once", async () => {
    const { platform } = await open();
    const self = await addUser(platform, ACME_ADMIN);
    const owner = await logIn(platform, 'owner');
    const added = await owner.post('/stores/acme/users', { name: 'Second', role: 'admin' });
    const second = await logIn(platform, 'second', secretOn(added));
    const path = /\/stores\/acme\/users\/\d+/.exec(added.text)[0];
    assert.equal((await second.get('/stores/acme/users')).status, 200);

    await owner.post(`${path}/role`, { role: 'viewer' });
    assert.equal((await second.get('/stores/acme/users')).status, 403);
    assert.match((await owner.post(`${path}/remove`)).says, /Remove Second\?/);
    assert.equal(await isLoggedIn(second), true);
    await owner.post(`${path}/remove`, { confirmed: 'yes' });
    assert.equal(await isLoggedIn(second), false);

    assert.equal(
      (await owner.post(`/stores/acme/users/${self.id}/remove`, { confirmed: 'yes' })).status,
      403,
    );
    assert.match(
      (await owner.get('/stores/acme/audit')).says,
      /Removed a user Second.*Changed a role Second Store admin Read-only owner/,
    );
  });

  it('cannot be made operators by a store, and are refused with what to fix', async () => {
    const { platform } = await open();
    await addUser(platform, ACME_ADMIN);
    const owner = await logIn(platform, 'owner');
    const refusals = [
      [{ name: 'new', role: 'operator' }, /Choose a role/],
      [{ name: 'OWNER', role: 'admin' }, /That name is taken/],
      [{ name: ' ', role: 'admin' }, /Enter a name/],
      [{ name: 'new', role: 'admin', password: 'short' }, /10 to 200 characters/],
    ];
    for (const [fields, message] of refusals) {
      const page = await owner.post('/stores/acme/users', fields);
      assert.equal(page.status, 422);
      assert.match(page.says, message);
      assert.ok(page.text.includes(`value="${fields.name}"`));
    }
  });

  it('change their own password, which ends their other logins', async () => {
    const { platform } = await open();
    await addUser(platform, ACME_VIEWER);
    const [here, there] = [await logIn(platform, 'clerk'), await logIn(platform, 'clerk')];
    const change = (fields) =>
      here.post('/account', {
        current: PASSWORD,
        password: 'a longer new one',
        repeated: 'a longer new one',
        ...fields,
      });
    assert.match((await change({ current: 'wrong' })).says, /not your current password/);
    assert.match((await change({ repeated: 'another' })).says, /are not the same/);
    assert.match((await change({})).says, /Your password has been changed/);
    assert.doesNotMatch((await here.get('/account')).says, /expired/);
    assert.equal(await isLoggedIn(there), false);
    await logIn(platform, 'clerk', 'a longer new one');
  });

  it('go with their store', async () => {
    const { platform, sql } = await open();
    await addUser(platform, ACME_ADMIN);
    const owner = await logIn(platform, 'owner');
    await platform.tenants.remove('acme');
    await platform.tenants.add({ id: 'acme' });
    assert.equal(await isLoggedIn(owner), false);
    assert.deepEqual(await sql('SELECT * FROM storejobs.users'), []);
  });
});

describe('API tokens in the admin', () => {
  const open = usePlatforms();

  it('are shown once, and stop working when revoked', async () => {
    const { platform } = await open();
    const tokens = new ApiTokens(platform[CORE].database);
    const owner = visitAs(platform, ACME_ADMIN);
    assert.equal((await owner.post('/stores/acme/tokens', { name: ' ' })).status, 422);
    const secret = secretOn(await owner.post('/stores/acme/tokens', { name: 'Warehouse', readOnly: 'yes' }));
    const { id, tenantId, readOnly } = await tokens.authenticate(secret);
    assert.deepEqual({ tenantId, readOnly }, { tenantId: 'acme', readOnly: true });
    assert.ok(!(await owner.get('/stores/acme/tokens')).text.includes(secret));

    await owner.post(`/stores/acme/tokens/${id}/revoke`, { confirmed: 'yes' });
    assert.equal(await tokens.authenticate(secret), undefined);
  });
});
