import assert from 'node:assert/strict';
import fc from 'fast-check';
import { ZONE_NAMES } from '../../platform/calendar/zone-rules.js';
import { fromLocalTime, toLocalTime } from '../../platform/index.js';
import { instants } from './schedule-arbitraries.js';

describe('local times', () => {
  const cases = [
    ['2027-01-20T09:00', 'America/Vancouver', '2027-01-20T16:00Z'],
    ['2025-03-09T02:30', 'America/New_York', '2025-03-09T07:00Z'],
    ['2025-11-02T01:30:15', 'America/New_York', '2025-11-02T05:30:15Z'],
    ['2025-09-07', 'America/Santiago', '2025-09-07T04:00Z'],
  ];
  for (const [local, zone, instant] of cases) {
    it(`put ${local} in ${zone} at ${instant}`, () => {
      assert.deepEqual(fromLocalTime(local, zone), new Date(instant));
    });
  }

  it('lead back to the first instant that shows them', () => {
    const zones = fc.constantFrom(...ZONE_NAMES.filter((name) => name.includes('/')));
    const property = fc.property(instants, zones, (instant, zone) => {
      const local = toLocalTime(instant, zone);
      const first = fromLocalTime(local, zone);
      assert.ok(first <= instant);
      assert.equal(toLocalTime(first, zone), local);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('are refused if they are on no calendar, or have an offset', () => {
    for (const text of ['2027-02-30', '2027-01-20T24:00', '2027-01-20T09:00Z', '20.1.2027', '', undefined]) {
      assert.throws(() => fromLocalTime(text, 'UTC'), { code: 'invalid_option', message: /"localTime"/ });
    }
    assert.throws(() => toLocalTime(new Date(NaN), 'UTC'), { code: 'invalid_option', message: /"instant"/ });
    assert.throws(() => toLocalTime(new Date(), 'CST'), { code: 'invalid_time_zone' });
  });
});
