import assert from 'node:assert/strict';
import Koa from 'koa';
import supertest from 'supertest';
import { ApiTokens } from '../../../admin/access/api-tokens.js';
import { AUDIT_ACTIONS, AuditTrail } from '../../../admin/access/audit-trail.js';
import { createApi } from '../../../admin/api/index.js';
import { routesFor } from '../../../admin/pages/routes/index.js';
import { CORE } from '../../../platform/host/platform.js';
import { shopPlugins, trade } from '../../support/admin-shop.js';
import { ACME_ADMIN, ACME_VIEWER, addUser, logIn, nextPage, visitAs } from '../../support/admin.js';
import { defineJob, times, usePlatforms } from '../../support/platform.js';

describe('a viewer', () => {
  const open = usePlatforms();

  it("finds no user's or token's name on any page, nor a read-only token in any answer", async () => {
    const shop = shopPlugins();
    const ledger = defineJob(undefined, { integration: { id: 'ledger', name: 'Ledger' } });
    const withFiles = defineJob();
    const { platform, acme } = await open({ plugins: [...shop.plugins, ledger, withFiles], start: true });
    const ids = await trade(acme, shop, 'ours');
    const api = supertest(new Koa().use(createApi(platform)).callback());
    const tokens = new ApiTokens(platform[CORE].database);
    const bearer = async (name, readOnly) => {
      const { secret } = await tokens.create({ tenantId: 'acme', name, readOnly });
      return { Authorization: `Bearer ${secret}` };
    };

    await addUser(platform, { ...ACME_ADMIN, name: 'private-owner' });
    const owner = await logIn(platform, 'private-owner');
    await owner.post('/stores/acme/users', { name: 'private-colleague', role: 'admin' });
    await owner.post('/stores/acme/tokens', { name: 'private-token' });
    await owner.post(`/stores/acme/schedules/${ids.schedule}/pause`);
    await owner.post(`/stores/acme/schedules/${ids.schedule}/run`);
    await owner.post(`/stores/acme/batches/${ids.batch}/retry`);
    await api
      .post(`/api/v1/jobs/${ids.later}/cancel`)
      .set(await bearer('private-writer', false))
      .expect(200);
    const erasing = await owner.send('/stores/acme/erasures', {
      values: 'gone@example.com',
      confirmed: 'yes',
    });
    const erasure = erasing.headers.location.split('/').at(-1);
    const withFile = await acme.jobs.schedule(withFiles, {}, { files: { list: 'A-1' } });
    const trail = (await owner.get('/stores/acme/audit')).says;
    for (const name of ['owner', 'colleague', 'token', 'writer'])
      assert.ok(trail.includes(`private-${name}`), name);

    await addUser(platform, ACME_VIEWER);
    const viewer = await logIn(platform, ACME_VIEWER.name);
    const values = {
      ...ids,
      store: 'acme',
      job: ids.later,
      action: 'cancel',
      integration: 'ledger',
      erasure,
    };
    for (const { path } of routesFor(true).filter(({ method }) => method === 'GET')) {
      const page = await viewer.get(path.replace(/:(\w+)/g, (_, name) => values[name]));
      assert.doesNotMatch(page.text, /private-/, path);
    }
    assert.match((await viewer.get('/stores/acme/audit')).says, /Cancelled jobs.*Paused a schedule/);

    const reader = await bearer('reader', true);
    const { paths } = (await api.get('/api/v1/openapi.json').set(reader).expect(200)).body;
    for (const path of Object.keys(paths).filter((each) => paths[each].get)) {
      const known = { jobs: ids.later, integrations: 'ledger', erasures: erasure };
      const id = path.includes('/files') ? withFile : (known[path.split('/')[1]] ?? ids.schedule);
      const answer = await api
        .get(`/api/v1${path.replace('{id}', id).replace('{name}', 'list')}`)
        .set(reader)
        .expect(path.startsWith('/erasures') ? 403 : 200);
      assert.doesNotMatch(answer.text ?? String(answer.body), /private-/, path);
    }
  });

  it('gets full pages of the audit trail, with each change once, around those left out', async () => {
    const { platform } = await open();
    const trail = new AuditTrail(platform[CORE].database, 'acme');
    const hidden = AUDIT_ACTIONS.filter((action) => /^(user|token)/.test(action));
    const viewer = visitAs(platform, ACME_VIEWER);
    for (let n = 0; n < 60; n += 1) {
      await trail.record('private', { action: hidden[n % hidden.length], subject: 'private' });
      if (n === 0) assert.match((await viewer.get('/stores/acme/audit')).says, /No changes to show/);
      await trail.record('private', { action: 'schedule.pause', subject: `change-${n}` });
    }

    const pages = [];
    for (let path = '/stores/acme/audit'; path;) {
      const page = await viewer.get(path);
      assert.doesNotMatch(page.text, /private/);
      pages.push(page.says.match(/change-\d+/g));
      path = nextPage(page);
    }
    const all = times(60, (n) => `change-${59 - n}`);
    assert.deepEqual(pages, [all.slice(0, 50), all.slice(50)]);
  });
});
