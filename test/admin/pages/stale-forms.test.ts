import assert from 'node:assert/strict';
import { JobSchedule } from '../../../platform/index.js';
import { formOn, OPERATOR, visitAs } from '../../support/admin.js';
import { defineRecurring, usePlatforms } from '../../support/platform.js';

const SETTINGS = '/stores/acme/settings';

describe('a form that was opened before something changed', () => {
  const open = usePlatforms();
  const sweep = defineRecurring(JobSchedule.everyHours(6), undefined, { name: 'Sweep' });
  const editor = `/stores/acme/schedules/${sweep.jobTypeId}`;
  const every = (hours) => ({ kind: 'interval', every: hours, unit: 'hours' });

  async function openShop() {
    const opened = await open({ plugins: [sweep] });
    return { ...opened, operator: visitAs(opened.platform, OPERATOR) };
  }

  it('saves only the limits that were edited, and asks again if someone else edited the same', async () => {
    const { platform, operator } = await openShop();
    const limits = async () => {
      const { maxConcurrency, weight } = await platform.tenants.get('acme');
      return [maxConcurrency, weight];
    };
    const old = formOn(await operator.get(SETTINGS));
    await platform.tenants.update('acme', { maxConcurrency: 5 });
    await operator.post(SETTINGS, { ...old, maxConcurrency: '', weight: '3' });
    assert.deepEqual(await limits(), [5, 3]);

    const told = await operator.post(SETTINGS, { ...old, maxConcurrency: '9', weight: '1' });
    assert.match(told.says, /Someone else changed the limits .* cap “5”, weight 3/);
    assert.match(
      told.text,
      /name="maxConcurrency" type="text" value="9"[^]*name="weight" type="text" value="3"/,
    );
    assert.deepEqual(await limits(), [5, 3]);
    await operator.post(SETTINGS, { ...formOn(told), maxConcurrency: '9', weight: '3' });
    assert.deepEqual(await limits(), [9, 3]);
  });

  it('makes a run with Run now, though there has been another since', async () => {
    const { jobs, schedules, operator } = await openShop();
    const { hidden } = await operator.get(editor);
    const earlier = await schedules.trigger(sweep);
    await jobs.cancel(earlier);
    await operator.post(`${editor}/run`, hidden);
    assert.notEqual((await schedules.get(sweep)).lastJobId, earlier);
  });

  it("does not replace someone else's schedule, even after another button or a reload", async () => {
    const { schedules, operator } = await openShop();
    const old = formOn(await operator.get(editor));
    await schedules.set(sweep, JobSchedule.everyHours(2));
    const ran = await operator.post(`${editor}/run`, { ...old, ...every('3') });
    const told = await operator.post(editor, { ...formOn(ran), ...every('3') });
    assert.match(told.says, /It is now “Every 2 hours”/);

    await schedules.set(sweep, JobSchedule.everyHours(4));
    const again = await operator.post(editor, { ...formOn(await operator.reload(told)), ...every('3') });
    assert.match(again.says, /It is now “Every 4 hours”/);
    assert.equal((await schedules.get(sweep)).schedule.every, 4);
  });

  it("saves beside someone else's pause, and leaves it", async () => {
    const { schedules, operator } = await openShop();
    const old = formOn(await operator.get(editor));
    await schedules.pause(sweep);
    await operator.post(editor, { ...old, ...every('3') });
    const { schedule, paused } = await schedules.get(sweep);
    assert.deepEqual([schedule.every, paused], [3, true]);
  });

  it("clears a schedule's old error by saving it as it is", async () => {
    const { schedules, operator, sql } = await openShop();
    await schedules.set(sweep, JobSchedule.everyHours(2));
    await sql(`UPDATE storejobs.schedules SET error = 'An old node could not read it.'`);
    const page = await operator.get(editor);
    assert.match(page.says, /could not read it/);
    await operator.post(editor, { ...formOn(page), ...every('2') });
    assert.doesNotMatch((await operator.get(editor)).says, /could not read it/);
  });
});
