import assert from 'node:assert/strict';
import fc from 'fast-check';
import { NextRunCache } from '../../platform/calendar/next-run-cache.js';
import { JobSchedule, nextRuns, toLocalTime } from '../../platform/index.js';
import { InProcessJob } from '../../platform/schedules/in-process-job.js';
import { inProcessPlan } from '../../platform/schedules/in-process-plan.js';
import { plannerFor } from '../../platform/schedules/planner.js';
import { dueRow } from './due-row.js';
import { HOUR_MS } from './passing-time.js';

const ZONES = [
  'Pacific/Kiritimati',
  'Pacific/Pago_Pago',
  'Asia/Kathmandu',
  'Europe/Berlin',
  'America/New_York',
];
/** A Friday. The clocks of New York go forward on the Sunday. */
const START = Date.parse('2031-03-07T00:00Z');

/** One schedule's row as the SQL keeps it, both for a queued job and for one in process. */
class Rows {
  now = START;
  /** The local times for which the scheduler has made jobs. */
  readonly ran = [];
  queued;
  inProcess;

  constructor(
    private readonly schedule,
    private zone = 'UTC',
  ) {
    const recurring = { schedule };
    const unchanged = {
      id: 'id',
      tenantId: 'acme',
      base: null,
      override: null,
      stoppedBy: null,
      pausedUntil: null,
    };
    this.inProcess = { ...unchanged, recurring, timeZone: zone, dueAt: START, pastSpans: [] };
    this.queued = { dueAt: START, planned: false, rules: null, offsetMs: null, lastWallTime: null };
    this.wait(0);
  }

  /** Lets time pass, and then a scheduler come. */
  wait(hours) {
    this.now += hours * HOUR_MS;
    const types = { 1: { recurring: { schedule: this.schedule, missedRuns: { all: 100 } } } };
    const plan = plannerFor({ now: this.now, types })(dueRow({ ...this.queued, zone: this.zone }));
    this.ran.push(...plan.runs.map((run) => toLocalTime(new Date(run), this.zone)));
    const lastWallTime = plan.lastWallTime ?? this.queued.lastWallTime;
    this.queued = {
      dueAt: plan.next,
      planned: true,
      rules: plan.zoneRules,
      offsetMs: plan.zoneOffsetMs,
      lastWallTime,
    };
  }

  moveTo(zone) {
    this.queued.zoneChange = this.endSpan(true);
    this.zone = this.inProcess.timeZone = zone;
    this.wait(0);
  }

  pauseAndResume() {
    this.endSpan(false);
    Object.assign(this.queued, { dueAt: this.now, planned: false });
    this.wait(0);
  }

  nextInProcess() {
    return inProcessPlan(this.inProcess, this.now, new NextRunCache()).runAfter(this.now);
  }

  private endSpan(endedByZoneChange) {
    const { dueAt: from, pastSpans } = this.inProcess;
    const span = { from, until: this.now, timeZone: this.zone, override: null, endedByZoneChange };
    this.inProcess = { ...this.inProcess, dueAt: this.now, pastSpans: [...pastSpans, span] };
    return span;
  }
}

describe("the rule for a change of a store's zone", () => {
  const moves = fc.array(fc.tuple(fc.nat(30), fc.constantFrom(...ZONES), fc.boolean()), { maxLength: 5 });

  it('runs each time of a window once, queued or in process, through any changes and pauses', () => {
    const windows = fc.constantFrom('30 9', '0 9-10', '0-0 23', '*/30 4', '0 */12', '0 4-23/4', '15 0,23');
    const property = fc.property(windows, fc.constantFrom('*', 'FRI,SUN'), moves, (times, days, steps) => {
      const schedule = JobSchedule.cron(`${times} * * ${days}`);
      const rows = new Rows(schedule);
      rows.wait(24);
      for (const [hours, zone, isPaused] of steps) {
        rows.wait(hours);
        rows.moveTo(zone);
        if (isPaused) rows.pauseAndResume();
        assert.equal(rows.nextInProcess(), rows.queued.dueAt);
      }
      rows.wait(48);
      const unmoved = nextRuns(schedule, { after: new Date(START), count: rows.ran.length });
      assert.deepEqual(
        rows.ran,
        unmoved.map((run) => toLocalTime(run, 'UTC')),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });

  it('neither waits nor catches up in a schedule that runs round the clock', () => {
    const times = fc.constantFrom('*/30 *', '0 0-23', '0 */5', '10 */6', '0 4,10,16,22');
    const property = fc.property(times, moves, (text, steps) => {
      const schedule = JobSchedule.cron(`${text} * * *`);
      const rows = new Rows(schedule);
      for (const [hours, timeZone, isPaused] of steps) {
        rows.wait(hours);
        const count = rows.ran.length;
        rows.moveTo(timeZone);
        if (isPaused) rows.pauseAndResume();
        const next = +nextRuns(schedule, { timeZone, after: new Date(rows.now) })[0];
        assert.deepEqual([rows.queued.dueAt, rows.nextInProcess(), rows.ran.length], [next, next, count]);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 20 });
  });

  it('does not start a finished day again, nor leave one out, in a schedule with days off', () => {
    const finished = new Rows(JobSchedule.cron('0 * * * FRI'));
    finished.wait(25);
    finished.moveTo('America/New_York');
    finished.pauseAndResume();
    assert.equal(finished.queued.dueAt, Date.parse('2031-03-14T04:00Z'));

    const jumpedOver = new Rows(JobSchedule.cron('0 */6 * * FRI'), 'Pacific/Pago_Pago');
    jumpedOver.wait(9);
    jumpedOver.moveTo('Pacific/Kiritimati');
    assert.equal(jumpedOver.ran.length, 4);
  });

  it('does not repeat a time that ran at the end of a clock gap', () => {
    const rows = new Rows(JobSchedule.daily('02:30'), 'America/New_York');
    rows.wait(56);
    rows.moveTo('Pacific/Pago_Pago');
    rows.pauseAndResume();
    const monday = Date.parse('2031-03-10T13:30Z');
    assert.deepEqual([rows.queued.dueAt, rows.nextInProcess()], [monday, monday]);
  });

  it('has a time that has passed run once on each web node that was up, and on none that starts later', () => {
    const rows = new Rows(JobSchedule.daily('09:00'));
    const nodeUpSince = (time) => new InProcessJob({}, rows.inProcess, { changed() {} }, time);
    const realNow = Date.now;
    const dueOn = (node) => {
      Date.now = () => rows.now;
      try {
        node.update(rows.inProcess, new NextRunCache());
      } finally {
        Date.now = realNow;
      }
      return new Date(node.dueAt).toISOString().slice(8, 16);
    };
    const [prompt, late] = [nodeUpSince(START), nodeUpSince(START)];
    rows.wait(7);
    rows.moveTo('Asia/Tokyo');
    assert.equal(dueOn(prompt), '07T00:00');
    prompt.last = { skips: 0 };
    prompt.skip(rows.now);

    rows.wait(1);
    rows.moveTo('UTC');
    assert.deepEqual([prompt, late, nodeUpSince(rows.now)].map(dueOn), ['08T09:00', '07T00:00', '08T09:00']);

    rows.wait(4);
    rows.inProcess.recurring = { schedule: JobSchedule.daily('18:00') };
    rows.wait(7);
    assert.equal(dueOn(prompt), '08T18:00');
  });
});
