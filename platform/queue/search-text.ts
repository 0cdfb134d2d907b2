// What a typed search matches. The database narrows jobs down with a looser pattern, and these rules decide.
import { crc32 } from 'node:zlib';
import { tidy } from '../calendar/typed-text.js';
import type { Span } from '../support/decodings.js';
import { storableText } from '../support/text.js';

/** The most characters that a search may have. */
export const LONGEST_SEARCH = 500;
/** PostgreSQL compiles a pattern slowly, and this much of a search rules out nearly everything. */
const LONGEST_PATTERN = 60;

/** These scripts put no spaces round their words, so a word may begin or end at any of their characters. */
const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar'];
const LETTER = `(?:(?![${UNSPACED.map((name) => `\\p{scx=${name}}`).join('')}])[\\p{L}\\p{N}\\p{M}_])`;
const IS_LETTER = new RegExp(`^${LETTER}$`, 'u');

const ADDRESS = `${LETTER}(?:${LETTER}|[.+'-]){0,63}@${LETTER}{1,63}(?:(?:\\.|-{1,3})${LETTER}{1,63}){0,20}`;
const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
const DECIMAL = '\\d+(?:\\.\\d+){1,8}';
/** These have signs in them, and are still one word each. */
const COMPOUND = new RegExp(`(?<!${LETTER})(?:${ADDRESS}|${UUID}|${DECIMAL})`, 'giu');

/** Letters that `toUpperCase` and `toLowerCase` do not lead between. */
const SAME_LETTERS = ['iIıİ', 'σςΣ', 'ßẞ'];
const FULL_WIDTH_OFFSET = 0xfee0;

const withoutHash = (text: string) => text.replace(/^[#＃\s]+(?=[^#＃\s])/, '');

/** A character in each letter case, and in full width. */
export function formsOf(character: string): number[] {
  const upper = character.toUpperCase();
  const cases = SAME_LETTERS.find((same) => same.includes(character)) ?? [
    character,
    upper,
    character.toLowerCase(),
    upper.toLowerCase(),
  ];
  const codes = [...new Set(cases)].filter((form) => /^.$/su.test(form)).map((form) => form.codePointAt(0)!);
  const isAscii = (code: number) => code > 0x20 && code < 0x7f;
  return [...codes, ...codes.filter(isAscii).map((code) => code + FULL_WIDTH_OFFSET)];
}

function inJavaScript(text: string): string {
  const each = (character: string) => formsOf(character).map((code) => `\\u{${code.toString(16)}}`);
  return Array.from(text, (character) => (character === ' ' ? '\\s+' : `[${each(character).join('')}]`)).join(
    '',
  );
}

/** It must also match inside JSON, where line breaks, quotes and backslashes are escaped. */
function inPostgres(spelling: string, isWildcard: boolean): string {
  const characters = Array.from(spelling.replace(/ ?\* ?/g, '*'));
  const parts = characters.slice(0, LONGEST_PATTERN).map((character) => {
    if (character === '*' && isWildcard) return '.*';
    if (character === ' ') return '(?:[^0-9A-Za-z]|\\\\[nrt])+';
    const forms = formsOf(character).map((code) => `\\U${code.toString(16).padStart(8, '0')}`);
    return `${'"\\＂＼'.includes(character) ? '\\\\?' : ''}[${forms.join('')}]`;
  });
  const start = /^\w/.test(spelling) ? '(?:^|[^0-9A-Za-z]|\\\\[a-z]|\\\\u....)' : '';
  const end = /\w$/.test(spelling) && characters.length <= LONGEST_PATTERN ? '(?:$|[^0-9A-Za-z])' : '';
  return start + parts.join('') + end;
}

/** The text between two stars, and whether a word must begin or end with it. */
interface Piece {
  pattern: RegExp;
  beginsWord: boolean;
  endsWord: boolean;
}

function piecesOf(spelling: string, isWildcard: boolean): Piece[] {
  const texts = (isWildcard ? spelling.split('*') : [spelling]).map((text) => text.trim());
  return texts.flatMap((text, index) => {
    if (text === '') return [];
    const characters = Array.from(text);
    const beginsWord = index === 0 && IS_LETTER.test(characters[0]!);
    const endsWord = index === texts.length - 1 && IS_LETTER.test(characters.at(-1)!);
    const source = `${beginsWord ? `(?<!${LETTER})` : ''}${inJavaScript(text)}${endsWord ? `(?!${LETTER})` : ''}`;
    return { pattern: new RegExp(source, 'gu'), beginsWord, endsWord };
  });
}

/** Marks each place in a text that lies between two characters of one address, UUID or decimal number. */
function insideCompounds(text: string): Uint8Array {
  const inside = new Uint8Array(text.length + 1);
  for (const { index, 0: word } of text.matchAll(COMPOUND)) inside.fill(1, index + 1, index + word.length);
  return inside;
}

/** Gives a test of whether a place in a text is inside such a word. */
function splitsWordOf(text: string): (at: number) => boolean {
  let inside: Uint8Array | undefined;
  return (at) => (inside ??= insideCompounds(text))[at] === 1;
}

/** Each piece is taken at its first fit, so the time is linear in the text however many stars there are. */
function findPieces(
  pieces: readonly Piece[],
  text: string,
  splitsWord: (at: number) => boolean,
  from = 0,
): Span | undefined {
  let start: number | undefined;
  let end = from;
  for (const { pattern, beginsWord, endsWord } of pieces) {
    pattern.lastIndex = end;
    let found = pattern.exec(text);
    while (
      found &&
      ((beginsWord && splitsWord(found.index)) || (endsWord && splitsWord(pattern.lastIndex)))
    ) {
      pattern.lastIndex = found.index + String.fromCodePoint(text.codePointAt(found.index)!).length;
      found = pattern.exec(text);
    }
    if (found === null) return undefined;
    start ??= found.index;
    end = pattern.lastIndex;
  }
  return [start!, end];
}

/** Whether something typed has nothing in it to search for. */
export function isBlankSearch(typed: string): boolean {
  return typed.trim() === '';
}

/** The number under which a store's value is indexed. Values that one search would equal have the same. */
export function lookupHash(tenant: number, value: string): number {
  const isPlain = /^[!-~]*$/.test(value);
  const folded = isPlain
    ? withoutHash(value).toLowerCase()
    : withoutHash(tidy(value)).toLowerCase().toUpperCase().toLowerCase().replaceAll('\u0307', '');
  return crc32(folded, tenant) | 0;
}

/** Something that a person has typed to find jobs. It may not be blank. */
export class SearchText {
  /** Without a leading `#`, full-width forms and invisible marks. */
  readonly tidied: string;
  /** A PostgreSQL regular expression that matches all that this does, and a little more. */
  readonly pattern: string;
  /** Letters and digits, in lower case, that are in every ASCII text that matches. They are quicker to look for. */
  readonly asciiPart: string;
  /** As tidied and as typed, if those differ. */
  readonly forms: readonly string[];
  private readonly spellings: Piece[][];
  private readonly wholeValue: RegExp;
  private betweenSigns: RegExp | undefined;

  constructor(typed: string, { hasWildcards = true } = {}) {
    const text = storableText(typed, Infinity);
    const asTyped = withoutHash(text.trim().replace(/\s+/g, ' '));
    this.tidied = withoutHash(tidy(text)) || asTyped;
    const spellings = [...new Set([this.tidied, asTyped])];
    this.forms = spellings;
    // Stars with nothing else would match every job, so they stand for themselves.
    const isWildcard = hasWildcards && /[^*\s]/.test(this.tidied);
    this.pattern = spellings.map((each) => inPostgres(each, isWildcard)).join('|');
    const runs = this.tidied.match(/[0-9A-Za-z]+/g) ?? [];
    this.asciiPart = (runs.toSorted((a, b) => b.length - a.length)[0] ?? '').toLowerCase();
    this.spellings = spellings.map((each) => piecesOf(each, isWildcard));
    this.wholeValue = new RegExp(`^(?:${spellings.map(inJavaScript).join('|')})$`, 'u');
  }

  /** Where it first occurs in a text as whole words. */
  findIn(text: string): Span | undefined {
    for (const pieces of this.spellings) {
      const span = findPieces(pieces, text, splitsWordOf(text));
      if (span) return span;
    }
    return undefined;
  }

  /** Everywhere that it occurs in a text as whole words. The spans of its two forms may overlap. */
  findAllIn(text: string): Span[] {
    const splitsWord = splitsWordOf(text);
    const spans: Span[] = [];
    for (const pieces of this.spellings) {
      let span = findPieces(pieces, text, splitsWord);
      for (; span; span = findPieces(pieces, text, splitsWord, span[1])) spans.push(span);
    }
    return spans;
  }

  /** Everywhere that it occurs with no letter or digit beside it, also where that makes it part of a longer word. */
  findBetweenSigns(text: string): Span[] {
    this.betweenSigns ??= new RegExp(
      `(?<![\\p{L}\\p{N}])(?:${this.forms.map(inJavaScript).join('|')})(?![\\p{L}\\p{N}])`,
      'gu',
    );
    return Array.from(text.matchAll(this.betweenSigns), ({ index, 0: found }) => [
      index,
      index + found.length,
    ]);
  }

  /** Whether it is the whole of this value. */
  equals(value: string): boolean {
    return this.wholeValue.test(withoutHash(value.trim()));
  }
}
