// The patterns that say which events someone may publish: a topic pattern, with "@exchange" after it unless that is
// the default one. Some exchanges do not route by key, so a pattern that held on all of them would allow far too much.
import { DEFAULT_EXCHANGE } from '../contract/events.js';
import { isName, isRoutingKey } from '../support/event-names.js';
import { TopicTree, wordsOf } from './topic-tree.js';

/** What {@link isKeyPattern} asks for, in an error's words. */
export const KEY_PATTERNS_RULE = `a list of routing keys or patterns, such as ['cart.*', '#@my-exchange']`;

function partsOf(pattern: string): { topic: string; exchange: string } {
  const at = pattern.lastIndexOf('@');
  if (at < 0) return { topic: pattern, exchange: DEFAULT_EXCHANGE };
  return { topic: pattern.slice(0, at), exchange: pattern.slice(at + 1) };
}

/** Whether a value is such a pattern. A wildcard inside a word is refused, since it would be no wildcard there. */
export function isKeyPattern(value: unknown): value is string {
  if (typeof value !== 'string' || value === '') return false;
  const { topic, exchange } = partsOf(value);
  const isWord = (word: string) => word.length === 1 || !/[*#]/.test(word);
  return isRoutingKey(topic) && isName(exchange) && wordsOf(topic).every(isWord);
}

/** Whether any of the patterns matches a routing key on an exchange. */
export function matchesAny(patterns: readonly string[], exchange: string, routingKey: string): boolean {
  const tree = new TopicTree<true>();
  for (const parts of patterns.map(partsOf)) if (parts.exchange === exchange) tree.add(parts.topic, true);
  return tree.match(routingKey).length > 0;
}

/** Whether `wide` has, word for word, a wildcard at least as wide as whatever `narrow` has. */
export function covers(wide: string, narrow: string): boolean {
  const [outer, inner] = [partsOf(wide), partsOf(narrow)];
  const words = wordsOf(inner.topic);
  // How many of the narrow pattern's words the wide one's words so far can stand for, in rising order.
  let counts = [0];
  for (const word of wordsOf(outer.topic)) {
    const [least] = counts;
    if (least === undefined) return false;
    const fits = (at: number) => at < words.length && (word === '*' ? words[at] !== '#' : words[at] === word);
    counts =
      word === '#'
        ? Array.from({ length: words.length - least + 1 }, (_, more) => least + more)
        : counts.filter(fits).map((count) => count + 1);
  }
  return outer.exchange === inner.exchange && counts.includes(words.length);
}
