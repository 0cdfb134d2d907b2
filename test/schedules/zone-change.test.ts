import assert from 'node:assert/strict';
import { routine } from '../../platform/database/routines.js';
import { JobContext, JobSchedule } from '../../platform/index.js';
import { defineRecurring } from '../support/platform.js';
import { useTestPlatforms } from '../support/test-kit.js';
import { recorder } from './passing-time.js';

const at = (text) => new Date(`2031-01-${text}Z`);
const short = (date) => date.toISOString().slice(8, 16);
// In January these are 1 hour ahead of UTC, 9 ahead, 5 behind and 6 behind.
const [BERLIN, TOKYO, NEW_YORK, CHICAGO] = [
  'Europe/Berlin',
  'Asia/Tokyo',
  'America/New_York',
  'America/Chicago',
];
const nine = JobSchedule.daily('09:00');

for (const context of [JobContext.Service, JobContext.InProcess]) {
  describe(`a change of a store's zone, for jobs in the context ${context}`, () => {
    const openKit = useTestPlatforms();

    /** A store in Berlin at 08:00 on Monday the 20th, with a job for each schedule. Times are given in UTC. */
    async function openStore(...schedules) {
      const recorders = schedules.map(() => recorder());
      const jobs = schedules.map((schedule, index) =>
        defineRecurring(schedule, recorders[index].execute, { supportedContext: context, scope: 'tenant' }),
      );
      const tenants = [{ id: 'acme', timeZone: BERLIN }];
      const kit = await openKit({ plugins: jobs, tenants, now: at('20T07:00') });
      return {
        kit,
        jobs,
        schedules: kit.store.schedules,
        moveTo: (timeZone) => kit.platform.tenants.update('acme', { timeZone }),
        ran: () => recorders.map(({ runs }) => runs.map(({ scheduledAt }) => short(scheduledAt)).join(' ')),
        next: () =>
          Promise.all(jobs.map(async (job) => short((await kit.store.schedules.get(job)).nextRunAt))),
      };
    }

    it("neither repeats nor leaves out a date's times, however they are written", async () => {
      const crons = ['0 9,10 * * *', '0 9-10 * * *', '0-0 9 * * *'].map((text) => JobSchedule.cron(text));
      const inBerlin = JobSchedule.daily('09:00', { timeZone: BERLIN });
      const { kit, moveTo, ran, next } = await openStore(...crons, inBerlin);
      await kit.advanceTo(at('20T08:30'));
      await moveTo(CHICAGO);
      await moveTo(NEW_YORK);
      assert.deepEqual(await next(), ['20T15:00', '20T15:00', '21T14:00', '21T08:00']);

      await kit.advanceTo(at('21T07:00'));
      await moveTo(TOKYO);
      await kit.drain();
      const both = '20T08:00 20T15:00 21T01:00';
      assert.deepEqual(ran(), [both, both, '20T08:00 21T00:00', '20T08:00']);
      await moveTo(BERLIN);
      assert.deepEqual(await next(), ['22T08:00', '22T08:00', '22T08:00', '21T08:00']);
    });

    it('carries on by the new clock with a schedule that runs round the clock', async () => {
      const crons = ['0 * * * *', '0 */6 * * *', '0 5,11,17,23 * * *', '0 * * * 1'];
      const { kit, moveTo, ran, next } = await openStore(...crons.map((text) => JobSchedule.cron(text)));
      await kit.advanceTo(at('20T07:30'));
      await moveTo(NEW_YORK);
      assert.deepEqual(await next(), ['20T08:00', '20T11:00', '20T10:00', '20T08:00']);
      await kit.drain();
      await moveTo(TOKYO);
      await kit.drain();
      assert.deepEqual(await next(), ['20T08:00', '20T09:00', '20T08:00', '20T08:00']);
      assert.deepEqual(ran(), ['', '', '', '']);
    });

    it('runs what has passed by the new clock, in a schedule that has only just been saved', async () => {
      const { kit, moveTo, ran } = await openStore(nine);
      await moveTo(TOKYO);
      await moveTo('Asia/Seoul');
      await kit.drain();
      await kit.drain();
      assert.deepEqual(ran(), ['20T00:00']);
    });

    it('keeps a run that has passed by the new clock when a deploy plans the schedule again', async () => {
      const { kit, moveTo, ran } = await openStore(nine);
      await kit.drain();
      await moveTo(TOKYO);
      await kit.platform.knex.raw(
        `SELECT ${routine('recurrence_changed')}(no, recurring) FROM storejobs.job_types`,
      );
      await kit.drain();
      assert.deepEqual(ran(), ['20T00:00']);
    });

    it('remembers what has run through a pause, a disabled plugin and a suspension', async () => {
      const { kit, jobs, schedules, moveTo, ran, next } = await openStore(nine, nine, nine, nine, nine);
      const [paused, pausedUntil, disabled, , neverRan] = jobs;
      await schedules.pause(neverRan);
      await kit.advanceTo(at('20T09:00'));
      await schedules.pause(paused);
      await schedules.pause(pausedUntil, { until: at('20T11:00') });
      await kit.store.plugins.disable(disabled);
      await kit.platform.tenants.suspend('acme');
      await moveTo(CHICAGO);
      await moveTo(NEW_YORK);
      await kit.platform.tenants.resume('acme');
      await kit.store.plugins.enable(disabled);
      await Promise.all([paused, neverRan].map((job) => schedules.resume(job)));
      assert.deepEqual(await next(), [...Array(4).fill('21T14:00'), '20T14:00']);

      // Nothing is made up for that the clock jumps over while the store is suspended.
      await kit.advanceTo(at('21T07:00'));
      await kit.platform.tenants.suspend('acme');
      await moveTo(TOKYO);
      await kit.platform.tenants.resume('acme');
      await kit.drain();
      assert.deepEqual(ran(), [...Array(4).fill('20T08:00'), '20T14:00']);
    });

    it('starts an edited schedule from now, but does not repeat the time that ran last', async () => {
      const { kit, jobs, schedules, moveTo } = await openStore(nine);
      const nextWith = async (schedule) => short((await schedules.set(jobs[0], schedule)).nextRunAt);
      await kit.advanceTo(at('20T09:00'));
      await moveTo(NEW_YORK);
      assert.equal(await nextWith(JobSchedule.cron('0 9,15 * * *')), '20T20:00');
      assert.equal(await nextWith(JobSchedule.daily('08:00')), '20T13:00');
      assert.equal(await nextWith(JobSchedule.daily('09:00', { timeZone: NEW_YORK })), '20T14:00');
      assert.equal(short((await schedules.reset(jobs[0])).nextRunAt), '21T14:00');
    });
  });
}
