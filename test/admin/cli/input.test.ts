import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseDuration, parsePairs, parseSchedule, scheduleText } from '../../../admin/cli/arguments.js';
import { named } from '../../../admin/cli/client.js';
import { pluginNameOf } from '../../../admin/cli/commands/scaffold.js';
import { parseItems } from '../../../admin/cli/data-file.js';
import { aligned, plain } from '../../../admin/cli/terminal.js';
import { JobSchedule } from '../../../platform/index.js';

const SEEDED = { seed: 7, numRuns: 200 };
const anyText = fc.string({ unit: 'binary' });
const read = (text) => parseItems(text, 'a.json', 5).data;

describe("the command line's input", () => {
  it('reads the same items from a list, from lines and from objects laid out one after another', () => {
    const lists = fc.array(fc.dictionary(anyText, anyText, { noNullPrototype: true }), {
      minLength: 1,
      maxLength: 5,
    });
    const property = fc.property(lists, (items) => {
      assert.deepEqual(read(JSON.stringify(items)), items);
      assert.deepEqual(read(items.map((item) => JSON.stringify(item)).join('\r\n\r\n')), items);
      assert.deepEqual(read(items.map((item) => JSON.stringify(item, null, 2)).join('\n')), items);
    });
    fc.assert(property, SEEDED);
  });

  it('keeps numbers as they are written, and passes over nulls, comments and last commas', () => {
    assert.deepEqual(
      read('[{"id": 12345678901234567890, "price": 1.10, "gift": true, "note": null,},] // end'),
      [{ id: '12345678901234567890', price: '1.10', gift: 'true' }],
    );
  });

  it('names the line of a fault in a file, and refuses one that is cut short', () => {
    assert.throws(() => read('{"a":"1"}\n{"a":{"b":"1"}}'), /a\.json, line 2: "a" must be text/);
    assert.throws(() => read('{"a":"1","a":"2"}'), /line 1: "a" is given twice/);
    assert.throws(() => read('{}\n{"a":"1" "b":"2"}'), /line 2: this is not JSON/);
    assert.throws(() => read('["1"]'), /each item must be an object/);
    assert.throws(() => read('{}'.repeat(6)), /the most items in one file is 5/);
    assert.throws(() => read(' \n'), /has no items/);
    for (const cut of ['[{"a":"1"}', '[{"a":"1"},', '{"a":"1"}\n{"a":', '{"a":"1"}]']) {
      assert.throws(() => read(cut), /ends too soon/, cut);
    }
  });

  it('splits key=value at the first sign', () => {
    assert.deepEqual(parsePairs(['url=a?b=c', 'empty=']), { url: 'a?b=c', empty: '' });
    assert.throws(() => parsePairs(['a=1', 'a=2']), /"a" is given twice/);
    assert.throws(() => parsePairs(['a=1', 'word']), /Argument 2 of the data is not key=value/);
  });

  it('reads durations only with their units', () => {
    assert.deepEqual(['90s', '1h30m', '15 Minutes', '1.5d'].map(parseDuration), [9e4, 54e5, 9e5, 1296e5]);
    for (const text of ['15', '', '1,5h', '-1s', '1 month'])
      assert.throws(() => parseDuration(text), /its unit/);
  });

  it('reads schedules as people write them, and as it prints them', () => {
    const fortnightly = { everyWeeks: 2, from: '2031-01-03' };
    const forms = {
      'every 5 min': JobSchedule.everyMinutes(5),
      'Every hour': JobSchedule.everyHours(1),
      'every day at 4 pm': JobSchedule.daily('16:00'),
      'weekly on Monday and thu at 9:30': JobSchedule.weekly(['mon', 'thu'], '09:30'),
      'monthly 1st 06:00': JobSchedule.monthly(1, '06:00'),
      'monthly on the 2nd at noon': JobSchedule.monthly(2, '12:00'),
      'monthly 3 6 pm': JobSchedule.monthly(3, '18:00'),
      'monthly last 06:00': JobSchedule.monthly(31, '06:00'),
      'monthly on the 2nd Tuesday at 6 pm': JobSchedule.monthly('second tue', '18:00'),
      'monthly last weekday 17:00': JobSchedule.monthly('last weekday', '17:00'),
      'every other Friday at midnight from 2031-1-3': JobSchedule.weekly(['fri'], '00:00', fortnightly),
      'every other week on fri 9:30 from 2031-01-03': JobSchedule.weekly(['fri'], '09:30', fortnightly),
      'every 2 weeks mon,fri 9:30, from 2031-01-03': JobSchedule.weekly(['mon', 'fri'], '09:30', fortnightly),
      'weekly fri 9:30 from 2031-01-03': JobSchedule.weekly(['fri'], '09:30', { from: '2031-01-03' }),
      '*/7 4 * * *': JobSchedule.cron('*/7 4 * * *'),
    };
    for (const [text, schedule] of Object.entries(forms)) {
      assert.deepEqual(parseSchedule(text), schedule);
      assert.deepEqual(parseSchedule(scheduleText(schedule)), schedule);
    }
    assert.throws(() => parseSchedule('every 2 weeks fri 09:30'), { problem: 'from_missing' });
    assert.throws(() => parseSchedule('monthly fifth mon 09:30'), { problem: 'day_of_month_invalid' });
    assert.throws(() => parseSchedule('often'), /Write it as one of: every 5 minutes/);
  });

  it('finds a job by any spelling of its name, and does not choose between two', () => {
    const jobs = [
      { id: 'a1', name: 'Send receipt' },
      { id: 'b2', name: 'Sync' },
      { id: 'c3', name: 'Sync' },
    ];
    const find = (typed) => named(jobs, typed, ({ id }) => id)?.id;
    assert.deepEqual(['SendReceipt', ' send-receipt', 'B2', 'send'].map(find), ['a1', 'a1', 'b2', undefined]);
    assert.throws(() => find('sync'), /Give its id: b2 or c3/);
  });

  it("makes a plugin's names from any spelling, and none that is a path or that the loader skips", () => {
    for (const typed of ['send receipt', 'send-receipt', 'SendReceipt']) {
      assert.deepEqual(pluginNameOf(typed), {
        title: 'Send receipt',
        className: 'SendReceipt',
        folder: 'send-receipt',
      });
    }
    assert.equal(pluginNameOf('test').folder, 'test-job');
    for (const typed of ['../up', "it's", '2fa'])
      assert.throws(() => pluginNameOf(typed), /starts with a letter/);
  });
});

describe("the command line's output", () => {
  it('holds nothing that a terminal obeys, and JSON keeps its meaning', () => {
    const property = fc.property(anyText, (text) => {
      const risky = `${text}\x1b[2J\x9b\u202e`;
      assert.doesNotMatch(plain(risky), /[\p{Cc}\p{Bidi_Control}]/u);
      assert.equal(JSON.parse(plain(JSON.stringify(risky))), risky);
    });
    fc.assert(property, SEEDED);
  });

  it('aligns columns by their width on screen', () => {
    assert.deepEqual(
      aligned([
        ['茶屋', 1],
        ['tea', 2],
      ]),
      ['茶屋  1', 'tea   2'],
    );
  });
});
