import assert from 'node:assert/strict';
import { checkTimeZone } from '../../platform/calendar/time-zone.js';
import { ZONE_NAMES } from '../../platform/calendar/zone-rules.js';
import { refusalOf } from './refusal.js';

describe('a time zone', () => {
  it('gets its proper spelling from any letter case, for every zone that the rules have', () => {
    for (const name of [
      ...ZONE_NAMES.filter((each) => each.includes('/')),
      'UTC',
      'Etc/GMT-8',
      'US/Eastern',
    ]) {
      assert.equal(checkTimeZone(name.toLowerCase()), name);
      assert.equal(checkTimeZone(` ${name.toUpperCase()}\t`), name);
    }
  });

  it('may have spaces inside, and full-width letters', () => {
    assert.equal(checkTimeZone('America / New York'), 'America/New_York');
    assert.equal(checkTimeZone('Ａｓｉａ／Ｓｈａｎｇｈａｉ'), 'Asia/Shanghai');
  });

  it('keeps a modern name', () => {
    for (const name of ['Asia/Kolkata', 'Europe/Kyiv', 'America/Nuuk', 'America/Argentina/Buenos_Aires']) {
      assert.equal(checkTimeZone(name.toLowerCase()), name);
    }
  });

  const suggestions = {
    'Europe/Istambul': 'Europe/Istanbul',
    'Eurpoe/London': 'Europe/London',
    'America/NewYork': 'America/New_York',
    'America/Los_Angelos': 'America/Los_Angeles',
    'Europe/Tokyo': 'Asia/Tokyo',
    'Asia/Beijing': 'Asia/Shanghai',
    'Europe-Berlin': 'Europe/Berlin',
    'new york': 'America/New_York',
    'são paulo': 'America/Sao_Paulo',
    Sydney: 'Australia/Sydney',
    UTCC: 'UTC',
  };
  for (const [value, suggestion] of Object.entries(suggestions)) {
    it(`suggests ${suggestion} for ${value}`, () => {
      const error = refusalOf(() => checkTimeZone(value));
      assert.equal(error.code, 'invalid_time_zone');
      assert.equal(error.problem, 'zone_misspelt');
      assert.deepEqual(error.details, { value, suggestion });
      assert.ok(error.message.includes(value) && error.message.includes(suggestion));
    });
  }

  const refused = {
    zone_missing: ['', ' ', undefined, null],
    zone_not_a_place: ['+08:00', 'UTC+8', 'GMT -5', 'CST', 'IST', 'BST', 'EST', 'aest'],
    zone_unknown: ['Mars/Olympus_Mons', 'local', 'system', 'constructor', 'x'.repeat(100_000), 8, {}],
  };
  for (const [problem, inputs] of Object.entries(refused)) {
    it(`is refused as ${problem}`, () => {
      for (const input of inputs) {
        const error = refusalOf(() => checkTimeZone(input));
        assert.equal(error.problem, problem, error.message);
      }
    });
  }
});
