import { ERASED } from '../contract/erasure.js';
import { StoreJobsError } from '../contract/errors.js';
import { formsOf, LONGEST_SEARCH, SearchText } from '../queue/search-text.js';
import { type Span, textDecodings } from '../support/decodings.js';

export const MOST_VALUES = 20;
export const SHORTEST_VALUE = 4;
/** This much of a value rules out nearly every row, and keeps the pattern quick to compile. */
const CHARACTERS_IN_PATTERN = 30;
const RUNS_IN_TEST = 3;
/** Escapes come in layers: JSON inside JSON, or a URL as a parameter of another. */
const MOST_LAYERS = 3;

/** Why values were refused. No message repeats a value, since messages end up in logs. */
export class InvalidValues extends StoreJobsError {
  /** `place` counts the values from 1. */
  constructor(
    readonly problem: 'none' | 'tooMany' | 'tooShort' | 'tooLong' | 'marker',
    readonly place = 0,
  ) {
    const messages = {
      none: '"values" must be a list of the texts to erase, with at least one.',
      tooMany: `One erasure takes at most ${MOST_VALUES} values. Split them over several.`,
      tooShort: `Value ${place} is too short, and would erase other people's data too. It needs ${SHORTEST_VALUE} letters or digits, or two Chinese, Japanese or Korean characters.`,
      tooLong: `Value ${place} is longer than ${LONGEST_SEARCH} characters. Give a part that identifies the customer.`,
      marker: `Value ${place} matches ${ERASED}, which is what erased values are replaced with. Leave it out.`,
    };
    super('invalid_option', messages[problem]);
  }
}

/** A whole name can be two characters in some scripts, so those count double. */
function lengthOf(text: string): number {
  const count = (pattern: RegExp) => text.match(pattern)?.length ?? 0;
  return count(/[\p{L}\p{N}]/gu) + count(/[\p{sc=Han}\p{sc=Hangul}\p{sc=Hiragana}\p{sc=Katakana}]/gu);
}

function checkValue(value: unknown, place: number): SearchText {
  if (typeof value !== 'string') throw new InvalidValues('none');
  if (value.length > LONGEST_SEARCH) throw new InvalidValues('tooLong', place);
  const search = new SearchText(value, { hasWildcards: false });
  if (lengthOf(search.tidied) < SHORTEST_VALUE) throw new InvalidValues('tooShort', place);
  if (search.findIn(ERASED)) throw new InvalidValues('marker', place);
  return search;
}

/** Some systems store an accent as a character of its own, after its letter. */
function withAccentsApart(search: SearchText): SearchText[] {
  const apart = search.tidied.normalize('NFD');
  return apart === search.tidied ? [search] : [search, new SearchText(apart, { hasWildcards: false })];
}

const inEitherCase = (hex: string) => hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);

/** A PostgreSQL pattern for a character as it is, and unless it is an ASCII letter or digit, as JSON or a URL escapes it. */
function characterPattern(character: string): string {
  if (character === ' ') return '(?:[^0-9A-Za-z]|\\\\[nrt]|\\\\u....|%(?:25)*..)+';
  const codes = formsOf(character);
  const plain = `[${codes.map((code) => `\\U${code.toString(16).padStart(8, '0')}`).join('')}]`;
  if (/^[0-9A-Za-z]$/.test(character)) return plain;
  const escapes = codes.flatMap((code) => {
    const form = String.fromCodePoint(code);
    const units = Buffer.from(form, 'utf16le').swap16().toString('hex').match(/..../g)!;
    const bytes = Buffer.from(form).toString('hex').match(/../g)!;
    return [
      units.map((unit) => `\\\\+u${inEitherCase(unit)}`).join(''),
      bytes.map((byte) => `%(?:25)*${inEitherCase(byte)}`).join(''),
    ];
  });
  return `(?:\\\\|%(?:25)*5[cC])*(?:${plain}|${escapes.join('|')})`;
}

/** The longest runs of ASCII letters and digits. They are in every ASCII text that has the value, however it is escaped. */
function runsOf({ tidied }: SearchText): string[] {
  const runs = new Set(tidied.toLowerCase().match(/[0-9a-z]+/g));
  return [...runs].toSorted((a, b) => b.length - a.length).slice(0, RUNS_IN_TEST);
}

/** A value that signs join to other words, as in `cart-ann@example.com`. `text` may have had its escapes undone. */
export interface Joined {
  text: string;
  span: Span;
}

/** The values of one erasure. They match as a search does, and also where JSON or a URL has escaped them. */
export class Values {
  readonly typed: readonly string[];
  /** A PostgreSQL regular expression that matches every stored text that has a value, in any letter case, and some more. */
  readonly pattern: string;
  /** For each value, LIKE patterns that such a text in lower case matches if it is ASCII. They are quicker to test. */
  readonly likes: readonly (readonly string[])[];
  private readonly searches: readonly SearchText[];

  /** Throws {@link InvalidValues}. */
  constructor(typed: unknown) {
    if (!Array.isArray(typed) || typed.length === 0) throw new InvalidValues('none');
    if (typed.length > MOST_VALUES) throw new InvalidValues('tooMany');
    const checked = Array.from(typed, (value, index) => checkValue(value, index + 1));
    this.searches = checked.flatMap(withAccentsApart);
    this.typed = [...(typed as string[])];
    this.likes = checked.map((search) => runsOf(search).map((run) => `%${run}%`));
    this.pattern = [...new Set(this.searches.flatMap(({ forms }) => forms))]
      .map((form) => Array.from(form).slice(0, CHARACTERS_IN_PATTERN).map(characterPattern).join(''))
      .join('|');
  }

  /** The text with a marker in place of each value. */
  eraseFrom(text: string): string {
    return withMarkers(text, this.spansIn(text, asWords));
  }

  /** The same, but a value also goes from inside a longer word wherever `goes` says so. */
  eraseJoined(text: string, goes: (joined: Joined) => boolean): string {
    const erased = this.eraseFrom(text);
    const going: Finder = (search, text) =>
      search.findBetweenSigns(text).filter((span) => goes({ text, span }));
    return withMarkers(erased, this.spansIn(erased, going));
  }

  joinedIn(text: string): Joined[] {
    const all: Joined[] = [];
    this.eraseJoined(text, (joined) => {
      all.push(joined);
      return false;
    });
    return all;
  }

  areIn(text: string): boolean {
    return this.eraseFrom(text) !== text;
  }

  private spansIn(text: string, find: Finder): Span[] {
    return this.searches.flatMap((search) => spansOf(search, text, find));
  }
}

type Finder = (search: SearchText, text: string) => Span[];
const asWords: Finder = (search, text) => search.findAllIn(text);

function spansOf(search: SearchText, text: string, find: Finder, layers = MOST_LAYERS): Span[] {
  if (layers === 0) return find(search, text);
  const decoded = textDecodings(text, search.tidied.includes(' ')).flatMap((decoding) =>
    spansOf(search, decoding.text, find, layers - 1).map((span) => decoding.sourceOf(span)),
  );
  return find(search, text).concat(decoded);
}

function withMarkers(text: string, spans: readonly Span[]): string {
  let erased = '';
  let read = 0;
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    if (start >= read) erased += text.slice(read, start) + ERASED;
    read = Math.max(read, end);
  }
  return erased + text.slice(read);
}
