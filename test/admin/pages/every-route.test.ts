import assert from 'node:assert/strict';
import { ApiTokens } from '../../../admin/access/api-tokens.js';
import { createAdminApp } from '../../../admin/index.js';
import { routesFor } from '../../../admin/pages/routes/index.js';
import { CORE } from '../../../platform/host/platform.js';
import { shopPlugins, trade } from '../../support/admin-shop.js';
import {
  ACME_ADMIN,
  ACME_VIEWER,
  addUser,
  logIn,
  OPERATOR,
  visitAs,
  visitorOf,
} from '../../support/admin.js';
import { defineJob, followedUp, usePlatforms } from '../../support/platform.js';

const ACTIONS = ['retry', 'run', 'cancel', 'delete'];
/** These are about the visitor's own login and forms, and have tests of their own. */
const OWN_ACCOUNT = ['/logout', '/account', '/answers/:answer'];
const LEDGER = defineJob(undefined, { name: 'Book order', integration: { id: 'ledger', name: 'Ledger' } });
const VISIT_TABLES = ['user_sessions', 'login_attempts', 'sent_forms', 'counted_jobs'];

describe('every route of the admin', function () {
  this.timeout(90_000);
  const open = usePlatforms();

  /** Two stores with something on every page, and no node running, so that only a request can change a row. */
  async function twoStores() {
    const shop = shopPlugins();
    const running = await open({ plugins: [...shop.plugins, LEDGER], start: true });
    const traded = {
      acme: await trade(running.acme, shop, 'ours'),
      globex: await trade(running.globex, shop, 'theirs'),
    };
    await followedUp(running.sql);
    await running.platform.stop();

    const { platform, sql, logger } = await open({ database: running.database });
    const ids = {};
    for (const [tenantId, mark] of [
      ['acme', 'ours'],
      ['globex', 'theirs'],
    ]) {
      const user = await addUser(platform, { name: `${mark}-user`, role: 'viewer', tenantId });
      const { token } = await new ApiTokens(platform[CORE].database).create({
        tenantId,
        name: `${mark}-token`,
      });
      const erasure = await platform.forTenant(tenantId).erase({ values: ['nobody@example.com'] });
      ids[tenantId] = {
        ...traded[tenantId],
        job: traded[tenantId].failed,
        user: user.id,
        token: token.id,
        erasure: erasure.id,
      };
    }

    /** Every row of every table, except those of one store. */
    async function rowsBesides(tenant = -1) {
      const tables = await sql(`SELECT tablename FROM pg_tables WHERE schemaname = 'storejobs'`);
      const rows = tables.map(
        ({ tablename }) => `SELECT '${tablename}' AS name, to_jsonb(t) AS row FROM storejobs.${tablename} t`,
      );
      const all = await sql(`SELECT * FROM (${rows.join(' UNION ALL ')}) rows ORDER BY name, row::text`);
      return all.filter(({ name, row }) => row.tenant !== tenant && !VISIT_TABLES.includes(name));
    }
    return { platform, logger, shop, ids, rowsBesides };
  }

  /** Asks for each route with a form that would take effect, and yields the answers. */
  async function* walk(visitor, standalone, store, ids, shop) {
    const form = {
      id: [ids.failed, ids.later, ids.awaiting],
      confirmed: 'yes',
      kind: 'interval',
      every: '7',
      unit: 'hours',
      name: 'intruder',
      role: 'admin',
      weight: '9',
      job: ids.failed,
      step: '1',
      decision: 'approve',
      values: 'nobody@example.com',
    };
    const routes = routesFor(standalone).filter(
      ({ needs, path }) => needs !== 'anyone' && !OWN_ACCOUNT.includes(path),
    );
    const undoesLast = ({ method, path }) =>
      Number(method === 'POST') + Number(/-jobs|purge/.test(path) && method === 'POST');
    for (const route of routes.toSorted((a, b) => undoesLast(a) - undoesLast(b))) {
      for (const action of route.path.includes(':action') ? ACTIONS : ['']) {
        const values = { ...ids, store, action, integration: 'ledger', type: shop.reminder.jobTypeId };
        const path = route.path.replace(
          /:(\w+)/g,
          (_, name) => values[name] ?? assert.fail(`No id for ${route.path}`),
        );
        const asked = route.method === 'POST' && path.includes('matching-jobs') && (await visitor.get(path));
        const question = (asked && asked.hidden.question) || [];
        // With no job to ask about, there is no question to answer.
        if (asked && asked.says.includes('No jobs are left')) continue;
        const page =
          route.method === 'GET' ? await visitor.get(path) : await visitor.post(path, { ...form, question });
        if (page.status === 200) assert.equal(page.req.method, 'GET', `${path} does not redirect`);
        yield { route, page, what: `${route.method} ${path}` };
      }
    }
  }

  function assertNoLeak({ page, what }) {
    // The visitor's own address comes back in the forms that return to the page.
    const text = page.text.replace(/name="back" value="[^"]*"/g, '');
    assert.doesNotMatch(text, /theirs|Globex|New_York|Exchange rates/, what);
    assert.doesNotMatch(text, /_hidden|admin-shop\.ts/, `${what} shows a secret or a stack trace`);
  }

  for (const standalone of [false, true]) {
    describe(standalone ? 'standalone' : 'mounted', () => {
      async function visit(platform, access) {
        if (!standalone) return visitAs(platform, access);
        await addUser(platform, access);
        return logIn(platform, access.name);
      }

      it("keeps a store's admin and viewer out of other stores and the platform", async () => {
        const { platform, shop, ids, rowsBesides } = await twoStores();
        const visitors = [await visit(platform, ACME_ADMIN), await visit(platform, ACME_VIEWER)];
        const before = await rowsBesides();
        for (const visitor of visitors) {
          for (const store of ['globex', '*']) {
            for await (const answer of walk(visitor, standalone, store, ids.globex, shop)) {
              assertNoLeak(answer);
              if (answer.route.path !== '/') assert.ok([403, 404].includes(answer.page.status), answer.what);
            }
          }
        }
        assert.deepEqual(await rowsBesides(), before);
      });

      it("finds none of another store's ids through one's own store", async () => {
        const { platform, shop, ids, rowsBesides } = await twoStores();
        const admin = await visit(platform, ACME_ADMIN);
        const before = await rowsBesides(1);
        for await (const answer of walk(admin, standalone, 'acme', ids.globex, shop)) {
          assertNoLeak(answer);
          if (/:(job|schedule|batch|event|user|token|erasure)/.test(answer.route.path))
            assert.equal(answer.page.status, 404, answer.what);
        }
        for (const query of [
          'q=theirs',
          `q=${ids.globex.paid}`,
          `batch=${ids.globex.batch}`,
          `parent=${ids.globex.failed}`,
        ]) {
          assert.match((await admin.get(`/stores/acme/jobs?${query}`)).says, /No jobs match/, query);
        }
        assert.deepEqual(await rowsBesides(1), before);
      });

      it('lets a viewer see their store and change nothing', async () => {
        const { platform, shop, ids, rowsBesides } = await twoStores();
        const viewer = await visit(platform, ACME_VIEWER);
        const before = await rowsBesides();
        for await (const answer of walk(viewer, standalone, 'acme', ids.acme, shop)) {
          const { route, page, what } = answer;
          assertNoLeak(answer);
          const isOpen =
            route.method === 'GET' &&
            !/users|tokens|erasures|settings|matching|nodes|unserved|run|new-schedule|edit/.test(route.path);
          assert.equal(page.status, isOpen ? 200 : 403, what);
          assert.doesNotMatch(
            /<main[^]*/.exec(page.text)?.[0] ?? '',
            /method="post"[^]*<button/,
            `${what} offers a change`,
          );
        }
        assert.deepEqual(await rowsBesides(), before);
      });

      it('shows and changes nothing for someone who is not logged in', async () => {
        const { platform, shop, ids, rowsBesides } = await twoStores();
        const nobody = standalone ? visitorOf(createAdminApp(platform)) : visitAs(platform, undefined);
        const before = await rowsBesides();
        for await (const answer of walk(nobody, standalone, 'globex', ids.globex, shop)) {
          assertNoLeak(answer);
          assert.match(answer.page.says, standalone ? /^ Log in / : /You do not have access/, answer.what);
        }
        assert.deepEqual(await rowsBesides(), before);
      });

      it('works for an operator, with the same requests, and has a message for everything', async () => {
        const { platform, logger, shop, ids } = await twoStores();
        const operator = await visit(platform, OPERATOR);
        for await (const { page, what } of walk(operator, standalone, 'globex', ids.globex, shop)) {
          assert.equal(page.status, 200, what);
          assert.doesNotMatch(page.text, /_hidden|undefined|NaN|\{\{/, what);
        }
        assert.equal((await platform.tenants.get('globex')).weight, 9);
        assert.equal(await platform.forTenant('globex').jobs.get(ids.globex.failed), undefined);
        assert.deepEqual(logger.lines, []);
      });
    });
  }
});
