import type { Span } from './decodings.js';

/** Masking a value shorter than this in other text would garble the text and hide nothing. */
export const SHORTEST_SECRET = 4;
/** This many characters in a row from a secret count as a piece of it. */
const SHORTEST_PIECE = 8;
/** A secret may share a word with ordinary text, so a piece that reads as words must be longer. */
const SHORTEST_WORDS = 12;
/** A piece of a secret that is this long is masked even if it reads as ordinary words. */
const LONG_PIECE = 32;

/** What a secret URL has in common with any other. */
const URL_START = /^[a-z]*:\/\/(?:www\.|api\.)?/;
/** What ordinary words lack: a digit, a sign that is rare in prose and addresses, or a capital inside a word. */
const UNLIKE_WORDS = /[^\p{L}\s.,:/@'"-]|\p{L}\p{Lu}/u;

/** Whether text that also occurs in a secret is unlikely to be there by chance. */
function isUnlikelyByChance(piece: string): boolean {
  if (piece.length >= LONG_PIECE) return true;
  const own = piece.replace(URL_START, '');
  if (UNLIKE_WORDS.test(own)) return own.length >= SHORTEST_PIECE;
  return own.replace(/^\P{L}+|\P{L}+$/gu, '').length >= SHORTEST_WORDS;
}

/** Keeps the last four characters of a text in one number, as each next one comes. */
const roll = (lastFour: number, code: number) => (lastFour << 8) | (code & 0xff);

/** Finds secrets, and pieces of them, in one pass over a text, however many and however long they are. */
export class SecretFinder {
  /** Every stretch of `SHORTEST_PIECE` characters in the secrets. */
  private readonly pieces = new Set<string>();
  /** The secrets that are too short to be sure of counting as pieces of themselves. */
  private readonly short: ReadonlySet<string>;
  private readonly shortLengths: readonly number[];
  /** Marks, by hash, every four characters in a row in the secrets. It rules out most places with no look-up. */
  private readonly filter: Uint8Array;
  private readonly hashShift: number;

  /** No secret may be shorter than `SHORTEST_SECRET`. */
  constructor(secrets: readonly string[]) {
    this.short = new Set(secrets.filter((secret) => secret.length < LONG_PIECE));
    this.shortLengths = [...new Set(Array.from(this.short, (secret) => secret.length))];
    this.hashShift = Math.clz32(16 * secrets.reduce((sum, secret) => sum + secret.length, 1));
    this.filter = new Uint8Array(2 ** (32 - this.hashShift));
    for (const secret of secrets) {
      let lastFour = 0;
      for (let end = 1; end <= secret.length; end += 1) {
        lastFour = roll(lastFour, secret.charCodeAt(end - 1));
        if (end >= SHORTEST_SECRET) this.filter[this.hash(lastFour)] = 1;
        if (end >= SHORTEST_PIECE) this.pieces.add(secret.slice(end - SHORTEST_PIECE, end));
      }
    }
  }

  /** The parts of the text to mask. They may overlap. */
  find(text: string): Span[] {
    const whole: Span[] = [];
    const runs: [start: number, end: number][] = [];
    let lastFour = 0;
    for (let end = 1; end <= text.length; end += 1) {
      lastFour = roll(lastFour, text.charCodeAt(end - 1));
      if (this.filter[this.hash(lastFour)] === 0) continue;
      for (const length of this.shortLengths) {
        if (length <= end && this.short.has(text.slice(end - length, end))) whole.push([end - length, end]);
      }
      const start = end - SHORTEST_PIECE;
      if (start < 0 || !this.pieces.has(text.slice(start, end))) continue;
      const run = runs.at(-1);
      if (run?.[1] === end - 1) run[1] = end;
      else runs.push([start, end]);
    }
    return [...whole, ...runs.filter(([start, end]) => isUnlikelyByChance(text.slice(start, end)))];
  }

  private hash(lastFour: number): number {
    return Math.imul(lastFour, 0x9e3779b1) >>> this.hashShift;
  }
}
