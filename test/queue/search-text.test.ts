import assert from 'node:assert/strict';
import fc from 'fast-check';
import { lookupHash, SearchText } from '../../platform/queue/search-text.js';
import { usePlatforms } from '../support/platform.js';

const finds = (search, text) => new SearchText(search).findIn(text) !== undefined;

/** Each search, with texts that it finds and texts that it does not. */
const CASES = [
  [
    '1100',
    [
      '1100',
      '#1100',
      'SO-1100',
      'Order 1100.',
      'a\n1100',
      '1099,1100',
      '订单1100已发货',
      '１１００',
      '1100.pdf',
    ],
    [
      '11100',
      '11000',
      'a1100',
      'é1100',
      '1100.50',
      '0.1100',
      '1100@qq.com',
      '3f0c7a86-1100-4e9b-b7a4-90c1d6e2f548',
    ],
  ],
  ['# 1100', ['1100', '#1100'], ['11100']],
  ['＃１１００', ['1100'], ['11100']],
  [
    'ann@example.com',
    [
      'Ann@Example.COM',
      'to ann@example.com.',
      'Ann <ann@example.com>',
      "'ann@example.com'",
      '已发给ann@example.com。',
    ],
    [
      'joann@example.com',
      'jo.ann@example.com',
      'jo+ann@example.com',
      'ann@example.com.cn',
      'ann@example.community',
    ],
  ],
  ['@example.com', ['ann@example.com'], ['ann@example.com.cn']],
  ['北京市朝阳区', ['中国北京市朝阳区建国路88号'], ['北京市海淀区']],
  ['建国路88号', ['朝阳区建国路88号', '建国路８８号'], ['建国路188号']],
  ['你好，世界', ['你好，世界', '你好,世界'], ['你好世界']],
  ['12 High Street', ['Flat 2, 12 HIGH\nSTREET, Leeds'], ['112 High Street', '12 High Streets']],
  ['müller', ['MÜLLER'], ['Müllers', 'muller']],
  ['istanbul', ['İSTANBUL', 'İstanbul'], ['İstanbullu']],
  ['οδός', ['ΟΔΌΣ'], []],
  ['110*', ['1100', 'SO-110'], ['1110']],
  ['*100', ['1100'], ['1001']],
  ['*ann@*', ['joann@example.com'], ['anne@example.com']],
  ['order*failed', ['Order 7 has failed'], ['failed order', 'reorder failed']],
  ['*', ['2 * 3'], ['anything']],
  ['a.c (x) [', ['a.c (x) ['], ['abc (x) [']],
] as const;

describe('what a search matches', () => {
  const open = usePlatforms();

  for (const [search, found, passedOver] of CASES) {
    it(`for ${JSON.stringify(search)} is whole values and whole words`, () => {
      assert.deepEqual(
        [...found, ...passedOver].filter((text) => finds(search, text)),
        found,
      );
    });
  }

  const characters = fc.constantFrom(...Array.from('aA1１ı İ#＃*.@-_"\\\n\t北，é😀'));
  const text = fc.string({ unit: characters, maxLength: 5 });
  const search = text.filter((typed) => typed.trim() !== '');

  it("is never ruled out by the database's pattern, as text or as JSON", async () => {
    const { sql } = await open();
    const pairs = [
      ...CASES.flatMap(([typed, found]) => found.map((each) => [typed, each])),
      ...fc
        .sample(fc.tuple(text, search, text), { seed: 16, numRuns: 500 })
        .map(([before, typed, after]) => [typed, before + typed.toUpperCase() + after]),
      ['北京'.repeat(250), '北京'.repeat(250)],
    ].filter(([typed, each]) => finds(typed, each) || new SearchText(typed).equals(each));
    assert.ok(pairs.length > 200);
    const rows = pairs.map(([typed, each]) => [
      typed,
      new SearchText(typed).pattern,
      each,
      JSON.stringify(each),
    ]);
    const missed = await sql(
      'SELECT pair FROM json_array_elements(?) pair WHERE NOT (pair ->> 2 ~ (pair ->> 1) AND pair ->> 3 ~ (pair ->> 1))',
      [JSON.stringify(rows)],
    );
    assert.deepEqual(missed, []);
    const lacksPart = ([typed, each]) =>
      /^\p{ASCII}*$/u.test(each) && !each.toLowerCase().includes(new SearchText(typed).asciiPart);
    assert.deepEqual(pairs.filter(lacksPart), []);
  });

  it('as a whole value is indexed under the hash that the search asks for', () => {
    const spelt = fc.constantFrom(
      (typed) => typed.toUpperCase(),
      (typed) => ` #${typed.toLowerCase()} `,
      (typed) => typed.normalize('NFKC'),
    );
    const property = fc.property(search, spelt, (typed, spell) => {
      const wanted = new SearchText(typed);
      fc.pre(wanted.equals(spell(typed)));
      assert.equal(lookupHash(7, spell(typed)), lookupHash(7, wanted.tidied));
    });
    fc.assert(property, { seed: 16, numRuns: 2000 });
  });
});
