import type { Dictionary } from '../contract/dictionary.js';
import { base64Decodings, escapeDecodings, type Span } from './decodings.js';
import { SecretFinder, SHORTEST_SECRET } from './secret-finder.js';

/** The text that is shown in place of a secret. */
export const MASK = '••••';
/** How many encodings are undone, one inside the other, as for base64 in a URL or JSON in JSON. */
const MOST_ENCODINGS = 2;

/** How a value can read once a text is decoded: trimmed, with a form's plus for a space, and as UTF-8 bytes. */
function spellingsOf(value: string): string[] {
  if (value.trim() === '') return [];
  return [value, value.trim()]
    .filter((spelling) => spelling.length >= SHORTEST_SECRET)
    .flatMap((spelling) => [spelling, spelling.replaceAll(' ', '+')])
    .flatMap((spelling) => [spelling, Buffer.from(spelling).toString('latin1')]);
}

/** Finds secrets in a text and in its decodings. Encoding the secrets would miss some, as encoders differ. */
function findEncoded(finder: SecretFinder, text: string, encodingsLeft: number): Span[] {
  const found = finder.find(text);
  if (encodingsLeft === 0) return found;
  const encoded = [...escapeDecodings(text), ...base64Decodings(text)].flatMap((decoding) =>
    findEncoded(finder, decoding.text, encodingsLeft - 1).map((span) => decoding.sourceOf(span)),
  );
  return found.concat(encoded);
}

/** Puts one mask in place of each stretch that the spans cover. */
function withMasks(text: string, spans: readonly Span[]): string {
  if (spans.length === 0) return text;
  const isHidden = new Uint8Array(text.length + 1);
  for (const [start, end] of spans) isHidden.fill(1, start, end);
  let [masked, shownFrom] = ['', 0];
  for (let start = isHidden.indexOf(1); start >= 0; start = isHidden.indexOf(1, shownFrom)) {
    masked += text.slice(shownFrom, start) + MASK;
    shownFrom = isHidden.indexOf(0, start);
  }
  return masked + text.slice(shownFrom);
}

/** The values of one job's secret fields. Every text that may repeat them is masked through this. */
export class Secrets {
  static readonly NONE = new Secrets([]);

  /** The finder is made on first use, since most jobs have no error or log line to mask. */
  #finder: SecretFinder | undefined;
  readonly #values: readonly string[];

  private constructor(values: readonly string[]) {
    this.#values = values;
  }

  /** The secrets in a job's data. They are copied, so later changes to the data do not matter. */
  static of(data: Readonly<Dictionary>, fields: readonly string[]): Secrets {
    if (fields.length === 0) return Secrets.NONE;
    return Secrets.ofValues(fields.map((field) => data[field]).filter((value) => typeof value === 'string'));
  }

  static ofValues(values: readonly string[]): Secrets {
    return values.length === 0 ? Secrets.NONE : new Secrets(values);
  }

  /** These secrets and those too. */
  and(others: Secrets): Secrets {
    if (this === Secrets.NONE) return others;
    return others === Secrets.NONE ? this : new Secrets([...this.#values, ...others.#values]);
  }

  /**
   * Masks the values and long pieces of them: as they are, escaped as in JSON, URL- or form-encoded, or in base64.
   * The time is linear in the text, and on first use in the values.
   */
  mask(text: string): string {
    if (this === Secrets.NONE) return text;
    this.#finder ??= new SecretFinder([...new Set(this.#values.flatMap(spellingsOf))]);
    return withMasks(text, findEncoded(this.#finder, text, MOST_ENCODINGS));
  }
}
