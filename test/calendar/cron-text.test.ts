import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseCron } from '../../platform/calendar/cron-text.js';
import { refusalOf } from './refusal.js';
import { cronExpressions } from './schedule-arbitraries.js';

describe('a cron expression', () => {
  const spellings = {
    '0 9 * * MON-FRI': ['00 09 ? * mon-fri', '\t0  9\t* * Monday - Friday\n', '0 0 9 * * MON–FRI'],
    '0,30 9 * * *': ['0, 30 9 * * *', '０，３０　９　＊　＊　？', '0、30 9 */1 * *'],
    '*/10 0 0 LW JAN,SEP *': ['*/010 0 0 lw january,Sept ?'],
    '0 0 * * FRIL': ['0 0 * * friL'],
    '0 0 * * *': ['@daily', ' @Midnight '],
    '0 * * * *': ['@HOURLY'],
    '0 0 * * 0': ['@weekly'],
    '0 0 1 * *': ['@monthly'],
    '0 0 1 1 *': ['@yearly', '@annually'],
  };
  for (const [clean, typed] of Object.entries(spellings)) {
    it(`is "${clean}" however that is typed`, () => {
      for (const text of [clean, ...typed]) assert.equal(parseCron(text).expression, clean);
    });
  }

  it('means the same with any case, spacing, leading zeros and question marks', () => {
    const space = fc.constantFrom(' ', '   ', '\t', '\u00a0', '\u3000');
    const property = fc.property(cronExpressions, space, (clean, gap) => {
      // In the third to fifth fields, a question mark can be the sign of another dialect.
      const fields = clean
        .split(' ')
        .map((field, at) => (at >= 2 && at <= 4 ? field : field.replace('*', '?')));
      const typed = fields.join(gap).toLowerCase().replace(/\d+/g, '0$&');
      assert.deepEqual(parseCron(gap + typed + gap), parseCron(clean));
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it('may have a list whose items overlap', () => {
    const minutes = parseCron('*/15,30 * * * 0,7').values.minute.map(({ value }) => value);
    assert.deepEqual(new Set(minutes), new Set([0, 15, 30, 45]));
  });

  const refused = {
    cron_missing: ['', ' \t', undefined, 5],
    cron_too_long: [`${'1,'.repeat(300)}1 * * * *`],
    cron_too_few_fields: ['0 9 * *', '*****', 'daily'],
    cron_too_many_fields: ['0 0 9 * * ? 2030'],
    cron_unknown_macro: ['@reboot', '@every 5m'],
    cron_unsupported: ['H * * * *', 'h/15 * * * *', '0 H(0-7) * * *', '0 0 15W * *', '0 0 L-2 * *'],
    cron_bad_value: ['60 * * * *', '0 24 * * *', '0 0 0 * *', '0 0 * 13 *', '0 0 * * 8', '0 0 * * MON#6'],
    cron_backwards_range: ['0 22-2 * * *', '0 0 * * FRI-MON'],
    cron_bad_step: ['*/0 * * * *', '*/90 * * * *', '0 */48 * * *'],
    cron_never_runs: ['0 0 30 2 *', '0 0 31 APR,JUN *'],
  };
  for (const [problem, inputs] of Object.entries(refused)) {
    it(`is refused as ${problem}`, () => {
      for (const input of inputs) {
        const error = refusalOf(() => parseCron(input));
        assert.equal(error.problem, problem, error.message);
      }
    });
  }

  it('is refused with the field and the item that are wrong', () => {
    const { message, details } = refusalOf(() => parseCron('0 9,25 * * *'));
    assert.match(message, /"25".*hour.*0-23/);
    assert.deepEqual(details, { value: '25', field: 'hour', min: 0, max: 23 });
  });

  it('is refused when a list has a hole, or a number a fraction or a sign', () => {
    for (const text of [
      '1,,2 * * * *',
      '1.5 * * * *',
      '0 -1 * * * *',
      '0 0 * * L',
      '0 0 5L * *',
      '0 /5 * * * *',
    ]) {
      assert.equal(refusalOf(() => parseCron(text)).problem, 'cron_bad_value', text);
    }
  });
});
