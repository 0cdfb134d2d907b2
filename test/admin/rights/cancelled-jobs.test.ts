import assert from 'node:assert/strict';
import { ACME_ADMIN, OPERATOR, visitAs } from '../../support/admin.js';
import { aborted, defineJob, gate, inState, usePlatforms } from '../../support/platform.js';
import { parkedIn } from '../../support/steps.js';
import { fail, LATER, useTokens } from './support.js';

const merchantsMay = ['see', 'retry', 'cancel', 'disable'];
const refund = defineJob(undefined, { name: 'Refund order', merchantsMay });
const invoice = defineJob(undefined, { name: 'Invoice', merchantsMay: ['see', 'retry'] });

describe('a merchant who may cancel and retry, but not run', () => {
  const open = usePlatforms();
  const serve = useTokens();

  it('can retry what they have cancelled themselves, by any way, and only that', async () => {
    const { platform, jobs, plugins } = await open({ plugins: [refund] });
    const api = await (await serve(platform)).withToken();
    const [owner, operator] = [visitAs(platform, ACME_ADMIN), visitAs(platform, OPERATOR)];
    const retry = (id) => api.post(`/jobs/${id}/retry`);

    let id;
    const batch = await jobs.batch(async (members) => void (id = await members.schedule(refund)));
    async function discard() {
      await plugins.disable(refund);
      const path = `/stores/acme/plugins/${refund.jobTypeId}/enable`;
      await owner.send(path, { ...(await owner.post(path)).hidden, heldJobs: 'discard' });
    }
    for (const cancel of [
      () => owner.send(`/stores/acme/batches/${batch}/cancel`, { confirmed: 'yes' }),
      () => api.post(`/jobs/${id}/cancel`),
      () => owner.send('/stores/acme/selected-jobs/cancel', { id }),
      discard,
    ]) {
      await cancel();
      assert.equal((await jobs.get(id)).state, 'cancelled');
      await retry(id).expect(200);
    }

    for (const cancel of [
      () => jobs.cancel(id),
      () => operator.send('/stores/acme/selected-jobs/cancel', { id }),
    ]) {
      await cancel();
      await api.post(`/jobs/${id}/cancel`).expect(200);
      assert.match((await retry(id).expect(403)).body.detail, /needs the right "run" over 'Refund order'/);
      await jobs.retry(id);
    }
  });

  it('can retry a running job that they stopped, unless it did all its work or the platform asked first', async () => {
    const ending = gate();
    const execute = async ({ data, signal }) => {
      if (data.stops) await aborted(signal).then(() => signal.throwIfAborted());
      await ending.opened;
    };
    const slow = defineJob(execute, { merchantsMay });
    const stubborn = defineJob(() => ending.opened, { merchantsMay });
    const held = defineJob(({ signal }) => ending.opened.then(() => signal.throwIfAborted()), {
      merchantsMay,
    });
    const { platform, jobs } = await open({ plugins: [slow, stubborn, held], start: true });
    const api = await (await serve(platform)).withToken();
    const ids = [
      await jobs.schedule(slow, { stops: 'yes' }),
      await jobs.schedule(stubborn),
      await jobs.schedule(held),
    ];
    for (const id of ids) await inState(jobs, id, 'processing');
    await jobs.cancel(ids[2]);
    for (const id of ids.toReversed()) await api.post(`/jobs/${id}/cancel`).expect(200);
    await inState(jobs, ids[0], 'cancelled');
    ending.open();

    const statuses = [];
    for (const id of ids) {
      await inState(jobs, id, 'cancelled');
      statuses.push((await api.post(`/jobs/${id}/retry`, { repeat: true })).status);
    }
    assert.deepEqual(statuses, [200, 403, 403]);
    await jobs.cancel(ids[0]);
  });

  it('can retry a job whose steps were undone when they cancelled it, but not when the platform did', async () => {
    const order = defineJob(
      async ({ step }) => {
        await step.run('reserve', () => 1, { undo() {} });
        await step.sleep('wait', LATER.delayMs);
      },
      { merchantsMay },
    );
    const { platform, jobs } = await open({ plugins: [order], start: true });
    const api = await (await serve(platform)).withToken();
    const id = await jobs.schedule(order);
    for (const [cancel, status] of [
      [() => api.post(`/jobs/${id}/cancel`), 200],
      [() => jobs.cancel(id), 403],
    ]) {
      await parkedIn(jobs, id, 'wait');
      await cancel();
      await inState(jobs, id, 'cancelled');
      await api.post(`/jobs/${id}/retry`).expect(status);
    }
  });

  it('changes their part of a mixed selection, and is told of the rest', async () => {
    const { platform, jobs, acme, sql } = await open({ plugins: [refund, invoice] });
    const owner = visitAs(platform, ACME_ADMIN);
    const ids = [await jobs.schedule(refund, {}, LATER), await jobs.schedule(invoice, {}, LATER)];
    const list = await owner.get('/stores/acme/jobs');
    assert.deepEqual(
      [...list.text.matchAll(/type="checkbox" name="id" value="(\d+)"/g)].map(([, id]) => id),
      [ids[0]],
    );

    const { says } = await owner.post('/stores/acme/selected-jobs/cancel', { id: ids });
    assert.match(says, /The job has been cancelled. One job was left alone, because only the platform may/);

    await fail(acme, sql, ids[1]);
    const question = await owner.get('/stores/acme/matching-jobs/delete');
    assert.match(question.says, /Jobs to which only the platform may do this are left out/);
    assert.deepEqual(question.hidden.counted, ['1']);
    await owner.post('/stores/acme/matching-jobs/delete', { ...question.hidden, confirmed: 'yes' });
    assert.deepEqual(
      (await jobs.list()).jobs.map(({ id }) => id),
      [ids[1]],
    );
    assert.match(
      (await owner.get('/stores/acme/matching-jobs/delete')).says,
      /No jobs are left that you may do/,
    );
  });

  it('loses a right on every node as soon as a deploy takes it away', async () => {
    const { platform, jobs, database } = await open({ plugins: [refund] });
    const api = await (await serve(platform)).withToken();
    const id = await jobs.schedule(refund);
    await api.get(`/jobs/${id}`).expect(200);
    await open({ database, plugins: [{ ...refund, merchantsMay: ['see'] }] });
    await api.post(`/jobs/${id}/cancel`).expect(403);
  });
});
