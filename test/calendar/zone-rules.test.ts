import assert from 'node:assert/strict';
import { JobSchedule, nextRuns } from '../../platform/index.js';
import { ACME_ADMIN, listedJobs, visitAs } from '../support/admin.js';
import { defineJob, defineRecurring, usePlatforms } from '../support/platform.js';

const nineOClock = (timeZone, after) =>
  nextRuns(JobSchedule.daily('09:00'), { timeZone, after: new Date(after) })[0].toISOString();

describe('zone rules that are newer than those of Node 20', () => {
  const open = usePlatforms();

  const runs = {
    'America/Vancouver': '2027-01-20T16:00:00.000Z',
    'America/Edmonton': '2027-01-20T15:00:00.000Z',
    'America/Winnipeg': '2027-01-20T14:00:00.000Z',
    'Africa/Casablanca': '2027-01-20T09:00:00.000Z',
    'America/Coyhaique': '2027-01-20T12:00:00.000Z',
  };
  for (const [timeZone, run] of Object.entries(runs)) {
    it(`give 09:00 in ${timeZone}`, () => assert.equal(nineOClock(timeZone, '2027-01-20'), run));
  }

  it('keep changing the clocks after the last year that they list', () => {
    assert.equal(nineOClock('America/New_York', '3000-07-01'), '3000-07-01T13:00:00.000Z');
    assert.equal(nineOClock('America/New_York', '3000-01-01'), '3000-01-01T14:00:00.000Z');
  });

  async function openInVancouver(job) {
    const opened = await open({ plugins: [job] });
    await opened.platform.tenants.update('acme', { timeZone: 'America/Vancouver' });
    return { ...opened, admin: visitAs(opened.platform, ACME_ADMIN) };
  }

  it('apply to a time that is typed on a page, and to how it is shown', async () => {
    const job = defineRecurring(JobSchedule.daily('04:00'));
    const { admin, schedules } = await openInVancouver(job);
    const path = `/stores/acme/schedules/${job.jobTypeId}`;
    await admin.post(`${path}/pause`, { date: '2090-01-20', time: '09:00' });
    assert.deepEqual((await schedules.get(job)).pausedUntil, new Date('2090-01-20T16:00Z'));
    assert.match((await admin.get(path)).says, /20 Jan 2090 09:00/);
  });

  it('apply to the days that jobs are searched by', async () => {
    const job = defineJob();
    const { admin, jobs, sql } = await openInVancouver(job);
    const ids = [];
    for (const at of ['20T06:59Z', '20T07:00Z', '21T06:59Z', '21T07:00Z']) {
      ids.push(await jobs.schedule(job));
      await sql('UPDATE storejobs.ready SET created_at = ? WHERE id = ?', [`2027-01-${at}`, ids.at(-1)]);
    }
    const page = await admin.get('/stores/acme/jobs?from=2027-01-20&to=2027-01-20');
    assert.deepEqual(listedJobs(page), [ids[2], ids[1]]);
  });

  it('leave pages in UTC, and say so, for a zone that only a newer node knows', async () => {
    const job = defineJob();
    const { admin, jobs, sql } = await openInVancouver(job);
    await jobs.schedule(job, {}, { runAt: '2090-01-20T16:00Z' });
    await sql("UPDATE storejobs.tenants SET time_zone = 'Mars/Olympus_Mons' WHERE id = 'acme'");
    const page = await admin.get('/stores/acme');
    assert.match(page.says, /20 Jan 2090 16:00/);
    assert.match(page.text, /<p class="zone">[^<]*UTC/);
  });
});
