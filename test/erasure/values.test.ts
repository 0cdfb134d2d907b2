import assert from 'node:assert/strict';
import fc from 'fast-check';
import { DATA, META, RESULT } from '../../platform/erasure/formats.js';
import { Values } from '../../platform/erasure/values.js';
import { decodeData, encodeData } from '../../platform/queue/large-data.js';
import { SearchText } from '../../platform/queue/search-text.js';
import { ANN, useStores } from './support.js';

/** A value, a text, and what is left of that. */
const CASES = [
  [ANN, 'Ann <ANN@Example.com>, ann@example.com.', 'Ann <[erased]>, [erased].'],
  [ANN, 'joann@example.com jo.ann@example.com jo+ann@example.com ann@example.com.cn'],
  [ANN, '?to=ann%40example.com&cc=jo.ann%40example.com', '?to=[erased]&cc=jo.ann%40example.com'],
  [ANN, '{"to":"Hi\\nann\\u0040example.com"}', '{"to":"Hi\\n[erased]"}'],
  [ANN, '{"body":"{\\"to\\":\\"Hi\\\\nann@example.com\\"}"}', '{"body":"{\\"to\\":\\"Hi\\\\n[erased]\\"}"}'],
  [
    ANN,
    '?next=%3Fto%3Dann%2540example.com%26cc%3Djo%252Bann%2540example.com',
    '?next=%3Fto%3D[erased]%26cc%3Djo%252Bann%2540example.com',
  ],
  ['Ann "Z" Lee', '%22Ann%2520%5C%22Z%5C%22%20Lee%22', '%22[erased]%22'],
  ['Zoë Lee', 'Zoe\u0308 Lee', '[erased]'],
  [' ＡＮＮ@example.com\u200b', 'ａｎｎ＠example.com', '[erased]'],
  [
    'Ann Lee',
    'ann\n lee, name=Ann+Lee, Ann%20Lee, Ann Leeds',
    '[erased], name=[erased], [erased], Ann Leeds',
  ],
  ['#1100', 'SO-1100 11100 1100.50', 'SO-[erased] 11100 1100.50'],
  ['张伟', '请联系张伟先生', '请联系[erased]先生'],
  ['张伟', '\\u5F20\\u4f1f %E5%BC%A0%E4%BC%9F', '[erased] [erased]'],
  ['Zoë "Z" O\\Neil', 'ZOË "Z" O\\NEIL!', '[erased]!'],
  ['4111*', '4111* 41112', '[erased] 41112'],
];

describe('the values of an erasure', () => {
  const openStore = useStores();

  it('match whole words, also where JSON or a URL has escaped them, and the database puts each match forward', async () => {
    const { sql } = await openStore();
    for (const [value, text, left = text] of CASES) {
      const values = new Values([value]);
      assert.equal(values.eraseFrom(text), left);
      for (const part of left === text
        ? []
        : [text, ...text.split(/, | (?=%)/).filter((each) => values.areIn(each))]) {
        const [found] = await sql('SELECT ? ~ ? AND ? ~ ? AS fits', [
          part,
          values.pattern,
          JSON.stringify(part),
          values.pattern,
        ]);
        assert.ok(found.fits, part);
      }
    }
  });

  it('change a text exactly if a search finds them in it, and leave it nothing to find', () => {
    const words = fc.constantFrom(
      'anna',
      'ANNA',
      'lee',
      'jo',
      '@',
      '.',
      ' ',
      '-',
      '1100',
      '张',
      '伟',
      'example.com',
    );
    const text = (maxLength) => fc.array(words, { minLength: 1, maxLength }).map((parts) => parts.join(''));
    const value = text(3).filter((each) => /anna|1100|张伟/.test(each));
    const property = fc.property(value, text(12), (typed, before) => {
      const after = new Values([typed]).eraseFrom(before);
      assert.equal(after !== before, new SearchText(typed).findIn(before) !== undefined);
      assert.equal(new SearchText(typed).findIn(after), undefined);
    });
    fc.assert(property, { seed: 21, numRuns: 60 });
  });

  it("leave data, results and meta readable, and the platform's own words and numbers alone", () => {
    const values = new Values([ANN, 'failed', '1100', 'token']);
    const long = `"${'x '.repeat(600)}`;
    const data = encodeData({ token: 'x', [ANN]: 'vip', order: `${long}${ANN}`, last: long });
    assert.deepEqual(decodeData(DATA.erase(data, values, null)), {
      token: 'x',
      '[erased] 2': '[erased]',
      order: `${long}[erased]`,
      last: long,
    });
    assert.equal(DATA.erase('1100', values, null), '1100');
    assert.equal(
      RESULT.erase('[1100,11000,{"token":"x"}]', values, null),
      '["[erased]",11000,{"[erased] 1":"[erased]"}]',
    );
    const meta = (result) => JSON.stringify({ after: 1100, parent: { state: 'failed', result } });
    assert.equal(META.erase(meta('1100'), values, null), meta('"[erased]"'));
  });

  it('are refused if they are empty or very short, by a message that repeats none', async () => {
    const { erase, erasures } = await openStore();
    const lists = [
      [],
      [''],
      [' \u200b '],
      [ANN, 'ann'],
      ['张'],
      ['a@.*-'],
      ['Erased'],
      [ANN.repeat(40)],
      [1100],
      ANN,
    ];
    for (const options of [
      ...lists.map((values) => ({ values })),
      { values: Array(21).fill(ANN) },
      [ANN],
      ANN,
    ]) {
      await assert.rejects(erase(options), { code: 'invalid_option', message: /^(?!.*ann)/ });
    }
    assert.deepEqual(await erasures.list(), []);
  });
});
