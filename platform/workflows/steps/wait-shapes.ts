import { hash } from 'node:crypto';
import { DEFAULT_EXCHANGE, type ExchangeKind } from '../../contract/events.js';
import type { WantedEvent } from '../../contract/steps.js';

/** The form of a wait for an event, without its values. `event-waits.sql` says how shapes are used. */
export interface WaitShape {
  readonly digest: string;
  readonly exchange: string;
  readonly kind: ExchangeKind;
  /** A regular expression for the routing key with a dot before each word. Its first group is empty. */
  readonly pattern: string;
  readonly headers: readonly string[];
  readonly fields: readonly string[];
}

/** An event answers a wait if it fits the shape, and has these values in its groups, headers and fields. */
export interface ShapedWait {
  readonly shape: WaitShape;
  readonly values: readonly string[];
}

interface KeyPattern {
  pattern: string;
  words: string[];
}

const ANY_KEY: KeyPattern = { pattern: '^()', words: [] };

/** Words that have a fixed place from either end are captured, so that topics which differ only in them share a shape. */
function topicPattern(topic: string): KeyPattern {
  const all = topic === '' ? [] : topic.split('.');
  const [firstHash, lastHash] = [all.indexOf('#'), all.lastIndexOf('#')];
  const words: string[] = [];
  const parts = all.map((word, place) => {
    if (word === '#') return all[place - 1] === '#' ? '' : '(?:\\..*)?';
    if (word === '*') return '\\.[^.]*';
    if (place > firstHash && place < lastHash) return `\\.${word.replace(/[\\^$*+?()[\]{}|]/g, '\\$&')}`;
    words.push(word);
    return '\\.([^.]*)';
  });
  return { pattern: `^()${parts.join('')}$`, words };
}

type Pairs = [name: string, value: string][];

function sortedPairs(record: Readonly<Record<string, string | undefined>>): Pairs {
  const given = Object.entries(record).filter((pair): pair is Pairs[number] => pair[1] !== undefined);
  return given.sort(([a], [b]) => (a < b ? -1 : 1));
}

/** The ways in which an event can be the wanted one. There are several only for `anyHeaders`. */
export function shapesOf(wanted: WantedEvent): ShapedWait[] {
  const exchange = wanted.exchange ?? DEFAULT_EXCHANGE;
  const match = sortedPairs(wanted.match ?? {});
  const shaped = (kind: ExchangeKind, { pattern, words }: KeyPattern, headers: Pairs = []): ShapedWait => {
    const form = {
      exchange,
      kind,
      pattern,
      headers: headers.map(([name]) => name),
      fields: match.map(([name]) => name),
    };
    const digest = hash('sha256', JSON.stringify(form), 'base64url').slice(0, 22);
    return {
      shape: { digest, ...form },
      values: ['', ...words, ...[...headers, ...match].map(([, value]) => value)],
    };
  };

  if ('topic' in wanted) return [shaped('topic', topicPattern(wanted.topic))];
  if ('direct' in wanted) return [shaped('direct', { pattern: '^()\\.?(.*)$', words: [wanted.direct] })];
  if ('allHeaders' in wanted) return [shaped('headers', ANY_KEY, sortedPairs(wanted.allHeaders))];
  if ('anyHeaders' in wanted)
    return sortedPairs(wanted.anyHeaders).map((one) => shaped('headers', ANY_KEY, [one]));
  return [shaped('fanout', ANY_KEY)];
}
