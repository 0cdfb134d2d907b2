import assert from 'node:assert/strict';
import fc from 'fast-check';
import { kindOf, toBindings } from '../../platform/events/bindings.js';
import { Router } from '../../platform/events/router.js';
import { times } from '../support/platform.js';
import { bindingOf, headers, routingKey } from './arbitraries.js';

/** A router with one exchange, whose subscribers are numbered from 0. */
function routerFor(kind, subscribers) {
  const router = new Router({
    version: 1,
    exchanges: [{ name: 'x', kind }],
    subscribers: subscribers.map((forms, type) => ({
      type,
      bindings: toBindings(forms.map((form) => ({ exchange: 'x', ...form }))),
      secretFields: [],
    })),
  });
  return (key, given = {}) => router.route({ exchange: 'x', routingKey: key, headers: given }).types;
}

const wordsOf = (text) => (text === '' ? [] : text.split('.'));

function wordsMatch([first, ...rest], words) {
  if (first === undefined) return words.length === 0;
  if (first === '#')
    return times(words.length + 1, (n) => words.slice(n)).some((left) => wordsMatch(rest, left));
  return words.length > 0 && (first === '*' || first === words[0]) && wordsMatch(rest, words.slice(1));
}

/** The rules, as plainly as they can be written. */
function matches({ topic, direct, allHeaders, anyHeaders }, key, given) {
  const has = ([name, value]) => given[name] === value;
  if (topic !== undefined) return wordsMatch(wordsOf(topic), wordsOf(key));
  if (direct !== undefined) return direct === key;
  if (allHeaders) return Object.entries(allHeaders).every(has);
  return anyHeaders ? Object.entries(anyHeaders).some(has) : true;
}

describe('the router', () => {
  for (const [kind, binding] of Object.entries(bindingOf)) {
    it(`finds each subscriber with a matching ${kind} binding, once`, () => {
      const subscribers = fc.array(fc.array(binding, { maxLength: 4 }), { maxLength: 12 });
      const property = fc.property(subscribers, routingKey, headers, (all, key, given) => {
        const wanted = [...all.keys()].filter((n) => all[n].some((form) => matches(form, key, given)));
        assert.deepEqual(routerFor(kind, all)(key, given), wanted);
        assert.ok(toBindings(all.flat()).every((each) => kindOf(each) === kind));
      });
      fc.assert(property, { seed: 5, numRuns: 500 });
    });
  }

  it('reads * as one word and # as any number', () => {
    const route = routerFor(
      'topic',
      ['order.*.paid', 'order.#', '*', '#', 'order*'].map((topic) => [{ topic }]),
    );
    assert.deepEqual(route('order.eu.paid'), [0, 1, 3]);
    assert.deepEqual(route('order.paid'), [1, 3]);
    assert.deepEqual(route('order'), [1, 2, 3]);
    assert.deepEqual(route('orders'), [2, 3]);
    assert.deepEqual(route(''), [3]);
  });

  it('answers for patterns on which backtracking would never end', () => {
    const route = routerFor('topic', [
      [{ topic: `${'#.'.repeat(127)}b` }],
      [{ topic: `${'#.a.'.repeat(63)}b` }],
    ]);
    assert.deepEqual(route(`${'a.'.repeat(127)}a`), []);
    assert.deepEqual(route(`${'a.'.repeat(127)}b`), [0, 1]);
  });

  it('gives the same bindings for the same subscriptions, however they are written', () => {
    const one = [{ topic: 'b' }, { exchange: 'h', allHeaders: { a: '1', b: '2' } }];
    const other = [
      { allHeaders: { b: '2', a: '1' }, exchange: 'h' },
      { exchange: 'default', topic: 'b' },
      one[0],
    ];
    assert.equal(JSON.stringify(toBindings(one)), JSON.stringify(toBindings(other)));
  });
});
