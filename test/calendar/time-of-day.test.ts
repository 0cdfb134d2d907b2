import assert from 'node:assert/strict';
import { checkTimeOfDay } from '../../platform/calendar/time-of-day.js';
import { refusalOf } from './refusal.js';

describe('a time of day', () => {
  const spellings = {
    '09:30': ['9:30', ' 09.30 ', '0930', '930', '9h30', '9 : 30', '09:30:00', '9:30 A.M.', '9。30', '9点半'],
    '09:05': ['9点5分', '早上9时05分', '\u200e9:05\u202fAM'],
    '21:00': ['9pm', '9 p.m.', 'PM 9:00', '21', '21h', '晚上9点', '下午 9 点整'],
    '21:30': ['9:30 pm', '930pm', '21:30 pm', '２１：３０', '下午９：３０', '9:30 下午'],
    '00:00': ['0:00', '12am', 'Midnight', '12 midnight', '凌晨12点'],
    '12:00': ['12:00', '12 pm', 'noon', '12:00 noon', '中午12点', '下午12:00'],
    '13:00': ['中午1点'],
  };
  for (const [clean, typed] of Object.entries(spellings)) {
    it(`is ${clean} however that is typed`, () => {
      for (const text of typed) assert.equal(checkTimeOfDay(text), clean, text);
    });
  }

  it('is the same on the 12-hour and the 24-hour clock, for every minute of the day', () => {
    const formats = [
      new Intl.DateTimeFormat('en-US', { timeStyle: 'short', timeZone: 'UTC' }),
      new Intl.DateTimeFormat('en-CA', { timeStyle: 'medium', timeZone: 'UTC' }),
      new Intl.DateTimeFormat('fi', { timeStyle: 'short', timeZone: 'UTC' }),
      new Intl.DateTimeFormat('zh-CN-u-nu-fullwide', { timeStyle: 'short', timeZone: 'UTC' }),
    ];
    for (let minute = 0; minute < 24 * 60; minute++) {
      const date = new Date(minute * 60_000);
      const clean = date.toISOString().slice(11, 16);
      for (const format of formats) assert.equal(checkTimeOfDay(format.format(date)), clean);
    }
  });

  const refused = {
    time_missing: ['', '  ', undefined, null],
    time_unreadable: ['soon', '9:30 tomorrow', '-1:00', '9:300', '9:30Z', '上午9:30pm', 'pm', 930, {}],
    time_ambiguous: ['9', '12', '9.5', '9:3', '13:00 am', '0:30 pm', '上午12:30', '晚上12点'],
    time_impossible: ['24:00', '25:00', '9:60'],
    time_has_seconds: ['09:30:15'],
  };
  for (const [problem, inputs] of Object.entries(refused)) {
    it(`is refused as ${problem}`, () => {
      for (const input of inputs) assert.equal(refusalOf(() => checkTimeOfDay(input)).problem, problem);
    });
  }

  it('is quoted in the message that refuses it', () => {
    const { code, message, details } = refusalOf(() => checkTimeOfDay('25:00'));
    assert.equal(code, 'invalid_schedule');
    assert.match(message, /"25:00".*23:59/);
    assert.deepEqual(details, { value: '25:00' });
  });
});
