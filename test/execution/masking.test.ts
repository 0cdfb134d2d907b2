import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { Secrets } from '../../platform/support/secrets.js';

const check = (property: fc.IProperty<unknown>) => fc.assert(property, { seed: 20_270_102, numRuns: 300 });
const mask = (text, ...values) => {
  const data = Object.fromEntries(values.entries());
  return Secrets.of(data, Object.keys(data)).mask(text);
};

const ENCODERS = {
  plain: (text) => text,
  json: (text) => JSON.stringify(text).slice(1, -1),
  asciiJson: (text) =>
    text.replace(/[^a-z\d]/gi, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  inspect: (text) => inspect(text, { breakLength: Infinity }).slice(1, -1),
  url: encodeURIComponent,
  looseUrl: encodeURI,
  lowerCaseUrl: (text) => encodeURIComponent(text).replace(/%../g, (escape) => escape.toLowerCase()),
  form: (text) => new URLSearchParams({ k: text }).toString().slice(2),
  base64: (text) => Buffer.from(text).toString('base64'),
  base64url: (text) => Buffer.from(text).toString('base64url'),
};
const encoder = fc.constantFrom(...Object.keys(ENCODERS));
const awkward = fc.constantFrom(...'aZ09_-+/=%&?"\'`\\ \n\t\x01é密'.split(''), '😀', '%41', '\\n');
const secret = fc.string({ unit: awkward, minLength: 4, maxLength: 40 }).filter((text) => text.trim() !== '');
const token = fc.stringMatching(/^([a-zA-Z]{3}\d){6,12}$/);

describe('masking', () => {
  it('hides a whole secret under any one encoding, and leaves the text around it', () => {
    check(
      fc.property(secret, encoder, (value, name) => {
        assert.equal(mask(`sent <${ENCODERS[name](value)}> today`, value), 'sent <••••> today');
      }),
    );
  });

  it('hides it under one encoding inside another', () => {
    check(
      fc.property(secret, encoder, encoder, (value, inner, outer) => {
        assert.match(mask(`<${ENCODERS[outer](ENCODERS[inner](value))}>`, value), /^<••••(%3D|\\u003d)*>$/i);
      }),
    );
  });

  it('hides every base64 digit that holds a bit of it, wherever it starts', () => {
    const around = fc.string({ unit: fc.constantFrom(...'uvw:'.split('')), maxLength: 9 });
    check(
      fc.property(token, around, around, fc.constantFrom('base64', 'base64url'), (value, a, b, name) => {
        const [one, other] = ['\0', '\x7f'].map((fill) => ENCODERS[name](a + fill.repeat(value.length) + b));
        const [before, after] = mask(`Basic ${ENCODERS[name](a + value + b)}`, value).split('••••');
        for (const any of [one, other]) assert.ok(`Basic ${any}`.startsWith(before) && any.endsWith(after));
      }),
    );
  });

  it('hides a start, middle or end of eight characters, under any encoding', () => {
    check(
      fc.property(
        token,
        fc.nat(16),
        fc.integer({ min: 8, max: 30 }),
        encoder,
        (value, from, length, name) => {
          assert.equal(mask(`<${ENCODERS[name](value.slice(from, from + length))}…>`, value), '<••••…>');
        },
      ),
    );
  });

  it("hides what Node's own messages quote of it", () => {
    const key = 'sk_live_4eC39HqLyjWDarjtT1zdp7dc';
    assert.throws(
      () => JSON.parse(key),
      ({ message }) => mask(message, key).includes('"••••"...'),
    );
    assert.match(mask(inspect(key, { maxStringLength: 12 }), key), /^'••••'/);
    const pem = `-----BEGIN KEY-----\n${key.repeat(3)}\nQz==\n-----END KEY-----`;
    assert.equal(mask(inspect(pem), pem), "'••••'");
  });

  it('hides secrets that overlap, a trimmed one, one that is a word, and a piece of a pass phrase', () => {
    assert.equal(mask('<abcdef>', 'abcd', 'cdef'), '<••••>');
    assert.equal(mask('<4821>', ' 4821\n'), '<••••>');
    assert.equal(mask('<swordfish>', 'swordfish'), '<••••>');
    assert.equal(mask('<correct hors>', 'correct horse battery staple'), '<••••>');
  });

  it('leaves text that only shares a word or the start of a URL with a secret', () => {
    const text = 'The customer bob@example.com has no battery: 100% of C:\\new, https://api.other.example/v1';
    const values = ['customer@example.com', 'correct horse battery staple', 'https://api.shop.test/h/8Hq2'];
    assert.equal(mask(text, ...values, 'The', '', '     '), text);
    check(fc.property(fc.lorem({ maxCount: 60 }), token, (words, value) => mask(words, value) === words));
  });

  it('copes with many long secrets in a long text that repeats them', () => {
    // Comparing each place in the text with each place in a secret would outlast any timeout.
    const values = ['a'.repeat(200_000), ...Array.from({ length: 2000 }, (_, n) => `aaaaaaaa${n}`)];
    assert.equal(mask(`<${'a'.repeat(1_000_000)}${'%61'.repeat(100_000)}>`, ...values), '<••••>');
  });
});
