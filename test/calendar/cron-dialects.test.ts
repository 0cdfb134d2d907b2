import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseSchedule } from '../../admin/cli/arguments.js';
import { JobSchedule } from '../../platform/calendar/job-schedule.js';
import { ACME_ADMIN, visitAs } from '../support/admin.js';
import { defineRecurring, usePlatforms } from '../support/platform.js';
import { refusalOf } from './refusal.js';
import { cronExpressions } from './schedule-arbitraries.js';

describe('a cron expression that AWS or Quartz reads differently', () => {
  const open = usePlatforms();

  const refused = [
    ['0 12 * * ? *', 'cron_aws_order', { theirs: '0 12 * * *', ours: '12 * * * *' }],
    ['15 10 ? * 2-6 *', 'cron_aws_order', { theirs: '15 10 * * MON-FRI', ours: '15 10 * * 2-6 *' }],
    ['0 18 ? * MON-FRI *', 'cron_unclear', { expression: '0 18 * * MON-FRI' }],
    ['0 30 ? * * MON', 'cron_unclear', { expression: '30 * * * MON' }],
    ['0 12 * * ? 2030', 'cron_has_year', { expression: '0 12 * * *' }],
    ['0 0 9 ? * 2', 'cron_quartz_weekday', { theirs: '0 9 * * MON', ours: '0 9 * * TUE' }],
    ['0 9 ? * 1-7', 'cron_quartz_weekday', { theirs: '0 9 * * SUN-SAT', ours: '0 9 * * MON-7' }],
    ['0 0 9 ? * 6L', 'cron_quartz_weekday', { theirs: '0 9 * * FRIL', ours: '0 9 * * SATL' }],
    ['0 0 9 ? * 6#3', 'cron_quartz_weekday', { theirs: '0 9 * * FRI#3', ours: '0 9 * * SAT#3' }],
    ['0 0 9 ? * 2/2', 'cron_quartz_weekday', { theirs: '0 9 * * MON-SAT/2', ours: '0 9 * * TUE/2' }],
    ['0 0 9 ? * 0', 'cron_unclear', { expression: '0 9 * * SUN' }],
  ];
  for (const [value, problem, toType] of refused) {
    it(`is refused, with what to type in place of "${value}"`, () => {
      const error = refusalOf(() => JobSchedule.cron(value));
      assert.deepEqual([error.problem, error.details], [problem, { value, ...toType }]);
      for (const expression of Object.values(toType)) {
        assert.ok(error.message.includes(`type "${expression}"`), error.message);
        assert.equal(JobSchedule.cron(expression).expression, expression);
      }
    });
  }

  it('is taken when every dialect agrees', () => {
    for (const text of ['0 0 9 ? * MON', '0 0 9 ? * MON#2', '0 0 9 ? * */2', '0 0 12 * * ?', '0 12 1 * ?']) {
      assert.deepEqual(JobSchedule.cron(text), JobSchedule.cron(text.replace('?', '*')));
    }
  });

  it('is never taken in either shape, whatever its other fields hold', () => {
    const property = fc.property(cronExpressions, fc.constantFrom(2, 3, 4), fc.nat(7), (text, place, day) => {
      const fields = text.split(' ').with(place, '?').with(5, String(day));
      assert.match(refusalOf(() => JobSchedule.cron(fields.join(' '))).problem, /^cron_/);
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it('has both readings in words on the command line, and on the pages in each language', async () => {
    assert.throws(() => parseSchedule('cron 0 12 * * ? *'), /AWS.*At 12:00.*12 minutes past the hour/);

    const job = defineRecurring(JobSchedule.daily('04:00'));
    const { platform } = await open({ plugins: [job] });
    const readings = {
      en: /“0 9 \* \* MON” \(At 09:00, only on Monday\).*“0 9 \* \* TUE” \(At 09:00, only on Tuesday\)/,
      'zh-CN': /“0 9 \* \* MON”（.*星期一）.*“0 9 \* \* TUE”（.*星期二）/,
    };
    for (const [language, both] of Object.entries(readings)) {
      const form = { kind: 'cron', expression: '0 0 9 ? * 2' };
      const admin = visitAs(platform, { ...ACME_ADMIN, language });
      assert.match((await admin.post(`/stores/acme/schedules/${job.jobTypeId}`, form)).says, both);
    }
  });
});
