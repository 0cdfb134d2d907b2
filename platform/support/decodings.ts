/** A part of a text: where it starts, and where the rest starts. */
export type Span = readonly [start: number, end: number];

/** A text with one encoding undone. Decoded bytes are one character each, as in Latin-1. */
interface Decoding {
  readonly text: string;
  /** The part of the encoded text that a part of this one came from. */
  sourceOf(span: Span): Span;
}

const PERCENT_ESCAPE = /%[\da-f]{2}/gi;
/** The percent escapes of one character of up to three bytes. */
const CHARACTER_ESCAPE = /%[0-7][\da-f]|%[cd][\da-f]%[89ab][\da-f]|%e[\da-f](?:%[89ab][\da-f]){2}/gi;
const FORM_ESCAPE = new RegExp(`\\+|${CHARACTER_ESCAPE.source}`, 'gi');
/** A backslash escape of JSON or `util.inspect`. The first form is how the latter breaks a string after a newline. */
const BACKSLASH_ESCAPE = /\\(?:n['"`] \+\n *['"`]|u[\da-fA-F]{4}|x[\da-fA-F]{2}|[bfnrtv\\/'"`])/g;
const CONTROLS: Partial<Record<string, string>> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

const fromHex = (digits: string) => String.fromCharCode(parseInt(digits, 16));

function fromBackslash(escape: string): string {
  const letter = escape[1]!;
  return letter === 'u' || letter === 'x' ? fromHex(escape.slice(2)) : (CONTROLS[letter] ?? letter);
}

/** Replaces each escape by the one character that it stands for. Gives nothing if the text has none. */
function unescaped(text: string, escapes: RegExp, decode: (escape: string) => string): Decoding[] {
  if (text.search(escapes) < 0) return [];
  const sources = new Uint32Array(text.length + 1);
  let [read, written] = [0, 0];
  const copyThrough = (last: number) => {
    while (read <= last) sources[written++] = read++;
  };
  const decoded = text.replace(escapes, (escape, at: number) => {
    copyThrough(at);
    read = at + escape.length;
    return decode(escape);
  });
  copyThrough(text.length);
  return [{ text: decoded, sourceOf: ([start, end]) => [sources[start]!, sources[end]!] }];
}

/** The text without the escapes of a URL, and without those of JSON and `util.inspect`, if it has them. */
export function escapeDecodings(text: string): Decoding[] {
  return [
    ...unescaped(text, PERCENT_ESCAPE, (escape) => fromHex(escape.slice(1))),
    ...unescaped(text, BACKSLASH_ESCAPE, fromBackslash),
  ];
}

/** {@link escapeDecodings}, but a URL's escapes give characters and not bytes. With `plusIsSpace`, it is read as a form's are. */
export function textDecodings(text: string, plusIsSpace: boolean): Decoding[] {
  const fromUtf8 = (escape: string) =>
    escape === '+' ? ' ' : Buffer.from(escape.replaceAll('%', ''), 'hex').toString()[0]!;
  return [
    ...unescaped(text, plusIsSpace ? FORM_ESCAPE : CHARACTER_ESCAPE, fromUtf8),
    ...unescaped(text, BACKSLASH_ESCAPE, fromBackslash),
  ];
}

/**
 * The whole text read as base64 or base64url, from each of the four places where a group of digits can start.
 * So whatever part of it is base64 comes out right in one of them, and the rest is noise.
 */
export function base64Decodings(text: string): Decoding[] {
  // Six base64 digits hold four bytes, the shortest secret that is looked for.
  if (!/[\w+/-]{6}/.test(text)) return [];
  // Node's decoder skips or stops at other characters, which would shift what follows them.
  const digits = text.replace(/[^\w+/-]/g, 'A');
  const pastPadding = (end: number) => end + /^={0,2}/.exec(text.slice(end, end + 2))![0].length;
  return [0, 1, 2, 3].map((offset) => ({
    text: Buffer.from(digits.slice(offset), 'base64').toString('latin1'),
    sourceOf: ([start, end]) => [
      offset + Math.floor((start * 4) / 3),
      pastPadding(offset + Math.ceil((end * 4) / 3)),
    ],
  }));
}
