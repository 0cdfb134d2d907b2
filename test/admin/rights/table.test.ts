import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { Actions } from '../../../admin/actions/index.js';
import { JobSchedule } from '../../../platform/index.js';
import { unescapeHtml, visitAs } from '../../support/admin.js';
import { defineJob, defineRecurring, usePlatforms } from '../../support/platform.js';
import { until } from '../../support/until.js';
import { fail, LATER, RARELY, useTokens } from './support.js';

const ALL = ['see', 'retry', 'cancel', 'run', 'disable'];

/** Each right alone, the pairs that some action needs, and every right but the one to see. */
const GRANTS = [
  ['see'],
  ['see', 'retry'],
  ['see', 'cancel'],
  ['see', 'run'],
  ['see', 'disable'],
  ['see', 'cancel', 'run', 'disable'],
  ['retry', 'cancel', 'run', 'disable'],
  ['see', 'retry', 'run'],
];

const merchants = (granted) => (granted.includes('see') ? granted : []);
const onlySeeing = (rights) => rights.filter((right) => right === 'see');

/** `has` gives an actor's rights over a type that grants merchants these. A `scoped` token names half of the types. */
const ACTORS = {
  'an operator': { role: 'operator', has: () => ALL },
  "a store's admin": { role: 'admin', has: merchants },
  "a store's viewer": { role: 'viewer', has: (granted) => onlySeeing(granted) },
  "an operator's token": { token: { reach: 'operator' }, has: () => ALL },
  "an operator's read-only token": { token: { reach: 'operator', readOnly: true }, has: () => ['see'] },
  "an operator's scoped token": { token: { reach: 'operator' }, scoped: true, has: () => ALL },
  "a merchant's token": { token: {}, has: merchants },
  "a merchant's read-only token": { token: { readOnly: true }, has: (granted) => onlySeeing(granted) },
  "a merchant's scoped token": { token: {}, scoped: true, has: merchants },
  'an expired token': { token: { reach: 'operator', expiresAt: new Date(0) }, has: () => [] },
};

const waiting = ({ jobs, type }) => jobs.schedule(type, {}, LATER);
const failed = async (cell) => fail(cell, cell.sql, await waiting(cell));
const isIn =
  (state) =>
  async ({ jobs }, id) =>
    (await jobs.get(id))?.state === state;
const ownSchedule = ({ type }) => type.jobTypeId;
const scheduleHas =
  (test) =>
  async ({ schedules, type }) =>
    test(await schedules.get(type));
const isEnabled = async ({ plugins, type }) =>
  (await plugins.list()).find((each) => each.jobTypeId === type.jobTypeId).enabled;
const inBatch = async ({ jobs, type }) => {
  let id;
  const batch = await jobs.batch(async (members) => void (id = await members.schedule(type, {}, LATER)));
  return { batch, id };
};

const isInstalled = async ({ integrations }, id) =>
  (await integrations.list()).find((each) => each.id === id).installed;
/** Each set of rights has a second job type, which is the only one of its integration. */
const integrationOf = (type) => ({ id: `for-${type.jobTypeId}`, name: type.name });
const onIntegration = { needs: ['see'], needsChangingRole: true, needsWholeStore: true };

/** Gives a job a first step, as a job server would have stored it. */
async function withStep({ sql }, id, table, { kind, state, undo = null }) {
  await sql(
    `WITH job AS (UPDATE storejobs.${table} SET meta = coalesce(meta, '{}') || '{"steps": 1}' WHERE id = ? RETURNING tenant, id)
     INSERT INTO storejobs.job_steps (tenant, job, no, name, kind, state, undo, attempts, started_at, wake_at, asked)
     SELECT tenant, id, 1, 'first', ?, ?, ?, 1, now(), now() + interval '1 day', '{"question": "Go on"}' FROM job`,
    [id, kind, state, undo],
  );
  return id;
}

async function holding({ sql }, id) {
  await sql(`UPDATE storejobs.scheduled SET meta = '{"order": "line", "hold": true}' WHERE id = ?`, [id]);
  return id;
}

/** A schedule that the store added while it had the right to. */
async function storesOwn({ schedules, sql, type }) {
  const id = `own-${type.jobTypeId}`;
  await schedules.addOrUpdate(id, type, RARELY);
  await sql(`UPDATE storejobs.schedules SET owner = 'store', label = 'Ours' WHERE id = ?`, [id]);
  return id;
}

function fromStep(undo) {
  return {
    given: async (cell) =>
      withStep(cell, await failed(cell), 'history', { kind: 'run', state: 'succeeded', undo }),
    page: (visit, id) => visit.send(`/jobs/${id}/retry-from`, { step: '1', confirmed: 'yes' }),
    button: (id) => [`/jobs/${id}`, `/jobs/${id}/retry-from`],
    api: (api, id) => api.post(`/jobs/${id}/retry`, { fromStep: 'first' }),
    isDone: isIn('enqueued'),
  };
}

function onJob(action, verb?) {
  return {
    page: (visit, id) => visit.send(`/selected-jobs/${action}`, { id, confirmed: 'yes' }),
    button: (id) => [`/jobs/${id}`, `/selected-jobs/${action}`],
    api: verb && ((api, id) => api.post(`/jobs/${id}/${verb}`)),
  };
}

function onSchedule(action, verb = action) {
  return {
    page: (visit, id) => visit.send(`/schedules/${id}/${action}`),
    button: (id) => [`/schedules/${id}`, `/schedules/${id}/${action}`],
    api: (api, id) => api.post(`/schedules/${id}/${verb}`),
  };
}

/** Asks a question about all of a type's failed jobs, and confirms it if it is put. */
function onMatching(action) {
  return async (visit, _id, { type }) => {
    const { hidden } = await visit.get(`/matching-jobs/${action}?state=failed&type=${type.jobTypeId}`);
    if (hidden.question) await visit.send(`/matching-jobs/${action}`, { ...hidden, confirmed: 'yes' });
  };
}

/**
 * `given` sets the scene, `page` and `api` try the action, and `isDone` says by the library whether it took effect.
 * `button` names a page and a pattern for the address of the action's button on it.
 */
const ACTIONS = {
  'read a job': {
    needs: ['see'],
    given: waiting,
    page: (visit, id) => visit.get(`/jobs/${id}`),
    api: (api, id) => api.get(`/jobs/${id}`),
    isDone: (_cell, _id, { status }) => status === 200,
  },
  "download a job's file": {
    needs: ['see'],
    given: ({ jobs, type }) => jobs.schedule(type, {}, { ...LATER, files: { list: 'a' } }),
    page: (visit, id) => visit.get(`/jobs/${id}/files/list`),
    api: (api, id) => api.get(`/jobs/${id}/files/list`),
    isDone: (_cell, _id, { status }) => status === 200,
  },
  'read a schedule': {
    needs: ['see'],
    given: ownSchedule,
    page: (visit, id) => visit.get(`/schedules/${id}`),
    api: (api, id) => api.get(`/schedules/${id}`),
    isDone: (_cell, _id, { status }) => status === 200,
  },
  'schedule a job': {
    needs: ['run'],
    given: ownSchedule,
    page: (visit, id) => visit.send(`/run/${id}`),
    button: (id) => ['/run', `/run/${id}`],
    api: (api, jobTypeId) => api.post('/jobs', { jobTypeId }),
    isDone: (cell, _id, { body, headers }) =>
      isIn('enqueued')(cell, body.id ?? /jobs\/(\d+)$/.exec(headers.location)?.[1]),
  },
  'schedule many jobs': {
    needs: ['run'],
    given: ownSchedule,
    api: (api, jobTypeId) => api.post('/jobs/bulk', { jobTypeId, items: [{}] }),
    isDone: (cell, _id, { body }) => isIn('enqueued')(cell, body.ids?.[0]),
  },
  "replace a waiting job's data": {
    needs: ['run', 'cancel'],
    given: ({ jobs, type }) => jobs.schedule(type, {}, { ...LATER, key: 'theirs' }),
    api: (api, _id, { type: { jobTypeId } }) =>
      api.post('/jobs', { jobTypeId, data: { by: 'token' }, key: 'theirs', onDuplicate: 'replace' }),
    isDone: async ({ jobs }, id) => (await jobs.get(id)).data.by === 'token',
  },
  'run a scheduled job now': {
    needs: ['run'],
    given: waiting,
    ...onJob('run', 'retry'),
    isDone: isIn('enqueued'),
  },
  'retry a failed job': {
    needs: ['retry'],
    given: failed,
    ...onJob('retry', 'retry'),
    isDone: isIn('enqueued'),
  },
  'retry a job that the platform cancelled': {
    needs: ['run'],
    async given(cell) {
      const id = await waiting(cell);
      await cell.jobs.cancel(id);
      return id;
    },
    ...onJob('retry', 'retry'),
    isDone: isIn('enqueued'),
  },
  'retry failed undos': {
    needs: ['retry'],
    ...fromStep('failed'),
    page: (visit, id) => visit.send(`/jobs/${id}/retry-undos`),
    button: (id) => [`/jobs/${id}`, `/jobs/${id}/retry-undos`],
    api: (api, id) => api.post(`/jobs/${id}/retry-undos`),
  },
  'retry from a step that was undone': { needs: ['retry'], ...fromStep('done') },
  'retry from a step whose work stands': { needs: ['retry', 'run'], ...fromStep(null) },
  'decide an approval': {
    needs: ['see'],
    needsChangingRole: true,
    given: async (cell) =>
      withStep(cell, await waiting(cell), 'scheduled', { kind: 'approval', state: 'waiting' }),
    page: (visit, job) => visit.send('/approvals', { job, step: '1', decision: 'approve' }),
    button: (id) => ['/approvals', `name="job" value="${id}"`],
    api: (api, id) => api.post(`/jobs/${id}/decide`, { step: 'first', approved: true }),
    isDone: async ({ jobs }, id) => (await jobs.get(id)).steps[0].state === 'succeeded',
  },
  'cancel a job': {
    needs: ['cancel'],
    given: waiting,
    ...onJob('cancel', 'cancel'),
    isDone: isIn('cancelled'),
  },
  'skip a failed job': {
    needs: ['cancel'],
    given: async (cell) => fail(cell, cell.sql, await holding(cell, await waiting(cell))),
    page: (visit, id) => visit.send(`/jobs/${id}/skip`),
    button: (id) => [`/jobs/${id}`, `/jobs/${id}/skip`],
    api: (api, id) => api.post(`/jobs/${id}/skip`),
    isDone: async ({ jobs }, id) => !(await jobs.get(id)).holdsLine,
  },
  'delete a job': { needs: ['cancel'], given: waiting, ...onJob('delete'), isDone: isIn(undefined) },
  'retry all that match': {
    needs: ['retry'],
    given: failed,
    page: onMatching('retry'),
    button: (_id, { type }) => ['/failures', `/matching-jobs/retry[^"]*type=${type.jobTypeId}`],
    isDone: isIn('enqueued'),
  },
  'delete all that match': {
    needs: ['cancel'],
    given: failed,
    page: onMatching('delete'),
    button: (_id, { type }) => [`/jobs?type=${type.jobTypeId}`, '/matching-jobs/delete'],
    isDone: isIn(undefined),
  },
  'cancel a batch': {
    needs: ['cancel'],
    given: inBatch,
    page: (visit, { batch }) => visit.send(`/batches/${batch}/cancel`, { confirmed: 'yes' }),
    button: ({ batch }) => [`/batches/${batch}`, `/batches/${batch}/cancel`],
    isDone: (cell, { id }) => isIn('cancelled')(cell, id),
  },
  'retry a batch': {
    needs: ['retry'],
    async given(cell) {
      const made = await inBatch(cell);
      await fail(cell, cell.sql, made.id);
      await cell.sql('UPDATE storejobs.batches SET failed = 1 WHERE id = ?', [made.batch]);
      return made;
    },
    page: (visit, { batch }) => visit.send(`/batches/${batch}/retry`),
    button: ({ batch }) => [`/batches/${batch}`, `/batches/${batch}/retry`],
    isDone: (cell, { id }) => isIn('enqueued')(cell, id),
  },
  'run a schedule now': {
    needs: ['run'],
    given: ownSchedule,
    ...onSchedule('run', 'trigger'),
    isDone: scheduleHas((info) => info.lastJobId !== undefined),
  },
  'edit a schedule': {
    needs: ['run', 'disable'],
    given: ownSchedule,
    page: (visit, id) => visit.send(`/schedules/${id}`, { kind: 'cron', expression: '0 5 * * *' }),
    button: (id) => [`/schedules/${id}`, `/schedules/${id}/preview`],
    api: (api, id) => api.put(`/schedules/${id}`, { schedule: JobSchedule.daily('05:00') }),
    isDone: scheduleHas((info) => info.isOverridden),
  },
  'reset a schedule': {
    needs: ['run', 'disable'],
    given: async ({ schedules, type }) => (await schedules.set(type, JobSchedule.daily('06:00'))).id,
    ...onSchedule('reset'),
    isDone: scheduleHas((info) => !info.isOverridden),
  },
  'pause a schedule': {
    needs: ['disable'],
    given: ownSchedule,
    ...onSchedule('pause'),
    isDone: scheduleHas((info) => info.paused),
  },
  'resume a schedule': {
    needs: ['disable'],
    given: async ({ schedules, type }) => (await schedules.pause(type)).id,
    ...onSchedule('resume'),
    isDone: scheduleHas((info) => !info.paused),
  },
  'add a schedule': {
    needs: ['run'],
    given: ownSchedule,
    page: (visit, id) => visit.send(`/new-schedule/${id}`, { kind: 'cron', expression: '0 5 * * *' }),
    api: (api, jobTypeId) => api.post('/schedules', { jobTypeId, schedule: RARELY }),
    isDone: async ({ schedules, type }) =>
      (await schedules.list()).some(({ jobTypeId, owner }) => owner && jobTypeId === type.jobTypeId),
  },
  "edit the store's own schedule": {
    needs: ['run'],
    given: storesOwn,
    page: (visit, id) =>
      visit.send(`/schedules/${id}/edit`, { kind: 'cron', expression: '0 5 * * *', label: 'New' }),
    api: (api, id) => api.post(`/schedules/${id}/edit`, { label: 'New' }),
    isDone: async ({ schedules }, id) => (await schedules.get(id)).label === 'New',
  },
  "remove the store's own schedule": {
    needs: ['see'],
    needsChangingRole: true,
    given: storesOwn,
    page: (visit, id) => visit.send(`/schedules/${id}/remove`, { confirmed: 'yes' }),
    api: (api, id) => api.post(`/schedules/${id}/remove`),
    isDone: async ({ schedules }, id) => (await schedules.get(id)) === undefined,
  },
  'disable a plugin': {
    needs: ['disable'],
    given: ownSchedule,
    page: (visit, id) => visit.send(`/plugins/${id}/disable`),
    button: (id) => ['/plugins', `/plugins/${id}/disable`],
    isDone: async (cell) => !(await isEnabled(cell)),
  },
  'enable a plugin': {
    needs: ['disable'],
    given: async ({ plugins, type }) => (await plugins.disable(type), type.jobTypeId),
    page: (visit, id) => visit.send(`/plugins/${id}/enable`, { heldJobs: 'run' }),
    button: (id) => ['/plugins', `/plugins/${id}/enable`],
    isDone: isEnabled,
  },
  'discard held jobs': {
    needs: ['disable', 'cancel'],
    given: async ({ plugins, jobs, type }) => (await plugins.disable(type), jobs.schedule(type)),
    async page(visit, _id, { type }) {
      const { hidden } = await visit.post(`/plugins/${type.jobTypeId}/enable`);
      await visit.send(`/plugins/${type.jobTypeId}/enable`, { ...hidden, heldJobs: 'discard' });
    },
    isDone: isIn('cancelled'),
  },
  'install an integration': {
    ...onIntegration,
    given: ({ type }) => integrationOf(type).id,
    page: (visit, id) => visit.send(`/integrations/${id}`),
    api: (api, id) => api.put(`/integrations/${id}`, { settings: {} }),
    isDone: isInstalled,
  },
  'uninstall an integration': {
    ...onIntegration,
    given: async ({ integrations, type }) => (await integrations.install(integrationOf(type).id)).id,
    page: (visit, id) => visit.send(`/integrations/${id}/uninstall`, { confirmed: 'yes' }),
    button: (id) => [`/integrations/${id}`, `/integrations/${id}/uninstall`],
    api: (api, id) => api.post(`/integrations/${id}/uninstall`),
    isDone: async (cell, id) => !(await isInstalled(cell, id)),
  },
  'cancel a job by erasing its customer': {
    needs: ['see', 'cancel'],
    needsChangingRole: true,
    needsWholeStore: true,
    mayLeaveIt: true,
    // An erasure also clears the store's open questions, which other actions are waiting to answer.
    isLast: true,
    // An erasure reads the whole store, so only the rights that make a difference are tried.
    onlyWhere: ['see', 'see,cancel', 'retry,cancel,run,disable'],
    given: async ({ jobs, type }) => {
      const values = `${randomUUID()}@example.com`;
      return { values, id: await jobs.schedule(type, { values }, LATER) };
    },
    page: (visit, { values }) => visit.send('/erasures', { values, confirmed: 'yes' }),
    api: (api, { values }) => api.post('/erasures', { values: [values] }),
    async isDone(cell, { id }, { status, headers }) {
      const erasure = status < 400 && /\/erasures\/([\w-]+)$/.exec(headers.location)?.[1];
      if (erasure) await until(async () => (await cell.erasures.get(erasure)).state === 'done');
      return isIn('cancelled')(cell, id);
    },
  },
};

/** What the API answers to someone who lacks a right. It does not tell a hidden type from one that never was. */
function refusalOf({ token, scoped }, rights, { needs, needsChangingRole, needsWholeStore }) {
  if (token.expiresAt) return /^unauthorized$/;
  if (token.readOnly && (needsChangingRole || !needs.includes('see'))) return /^read_only_token$/;
  if (scoped && needsWholeStore) return /^forbidden$/;
  return rights.includes('see') ? /^forbidden$/ : /^unknown_(job|job_type|schedule|integration)$/;
}

describe('every action, against each right', () => {
  const open = usePlatforms();
  const serve = useTokens();
  const types = GRANTS.map((merchantsMay) =>
    defineRecurring(RARELY, undefined, { name: `May ${merchantsMay}`, merchantsMay }),
  );
  const integrated = types.map((type) =>
    defineJob(undefined, {
      name: `${type.name}, installed`,
      merchantsMay: type.merchantsMay,
      integration: integrationOf(type),
    }),
  );
  const inScope = types.filter((_, index) => index % 2 === 1);
  let database;

  for (const [index, [who, actor]] of Object.entries(ACTORS).entries()) {
    it(`is open to ${who} exactly as far as it should be`, async () => {
      // The node that answers has loaded no plugin.
      database ??= (await open({ plugins: [...types, ...integrated] })).database;
      const { platform, sql } = await open({ database });
      const { id: tenantId } = await platform.tenants.add({ id: `store-${index}` });
      const jobTypeIds = actor.scoped ? inScope.map((type) => type.jobTypeId) : null;
      const api =
        actor.token && (await (await serve(platform)).withToken({ ...actor.token, tenantId, jobTypeIds }));
      const { role } = actor;

      const visitor =
        role && visitAs(platform, { role, name: 'someone', ...(role !== 'operator' && { tenantId }) });
      const visit = {
        get: (path) => visitor.get(`/stores/${tenantId}${path}`),
        post: (path) => visitor.post(`/stores/${tenantId}${path}`),
        send: (path, fields) => visitor.send(`/stores/${tenantId}${path}`, fields),
      };
      // The first form fetches the token that all the others then share.
      if (visitor) await visit.send('/selected-jobs/retry', {});

      async function tryAll(type, actions) {
        const cell = { ...platform.forTenant(tenantId), type, sql };
        const rights = actor.scoped && !inScope.includes(type) ? [] : actor.has(type.merchantsMay);
        for (const [what, action] of actions) {
          if (!(api ? action.api : action.page)) continue;
          if (action.onlyWhere?.includes(String(type.merchantsMay)) === false) continue;
          const isReader = role === 'viewer' || actor.token?.readOnly;
          const isBarred = (action.needsChangingRole && isReader) || (action.needsWholeStore && actor.scoped);
          const isAllowed = !isBarred && action.needs.every((right) => rights.includes(right));
          const said = `${what}, where merchants may ${type.merchantsMay}`;
          const subject = await action.given(cell);
          if (role === 'admin' && action.button) {
            const [path, address] = action.button(subject, cell);
            assert.equal(
              new RegExp(address).test(unescapeHtml((await visit.get(path)).text)),
              isAllowed,
              `Offered to ${said}`,
            );
          }
          const response = await (api ? action.api(api, subject, cell) : action.page(visit, subject, cell));
          assert.equal(await action.isDone(cell, subject, response), isAllowed, said);
          assert.ok(!(response?.status >= 500), said);
          if (api && !isAllowed && !(action.mayLeaveIt && response.ok))
            assert.match(response.body.code, refusalOf(actor, rights, action), said);
        }
      }
      for (const isLast of [undefined, true]) {
        const actions = Object.entries(ACTIONS).filter(([, action]) => action.isLast === isLast);
        await Promise.all(types.map((type) => tryAll(type, actions)));
      }
    });
  }

  it('is by default to see and retry, or anything with a recurring plugin that is editable', async () => {
    const plugins = [
      defineJob(undefined, { name: 'A plain job' }),
      defineRecurring(RARELY, undefined, { name: 'Billing', editable: false }),
      defineRecurring(RARELY, undefined, { name: 'Clean-up' }),
    ].map(({ merchantsMay: _all, ...plugin }) => plugin);
    const { platform } = await open({ plugins });
    const listed = await new Actions(platform)
      .inStore({ role: 'admin', name: 'owner', tenantId: 'acme' }, 'acme')
      .plugins.types();
    const expected = [['see', 'retry'], ['see', 'retry'], ALL];
    assert.deepEqual(
      listed.map(({ rights }) => rights),
      expected,
    );
    assert.deepEqual(
      (await platform.jobTypes.list()).map(({ merchantsMay }) => merchantsMay),
      expected,
    );
  });
});
