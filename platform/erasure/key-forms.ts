// A key's form is what it has on each side of a value, such as "cart-" and nothing. It shows a copy of the key in another
// text. A form has only lengths and a hash of those sides, so it can be stored without the value.
import { hash } from 'node:crypto';
import type { Joined } from './values.js';

/** A key as a text repeats it. */
export interface Copy {
  key: string;
  form: string;
}

const ENDS_IN_LETTER = /[\p{L}\p{N}]$/u;
const BEGINS_WITH_LETTER = /^[\p{L}\p{N}]/u;

/** The form of a key, given the place of a value in it. */
export function formOf({ text, span: [start, end] }: Joined): string {
  const sides = `${text.slice(0, start)}\n${text.slice(end)}`.toLowerCase();
  return `${start} ${text.length - end} ${hash('sha256', sides, 'base64url').slice(0, 12)}`;
}

/** A set of forms. A customer may have thousands of keys, but those have few lengths, so a text is tried once for each. */
export class KeyForms {
  private readonly forms = new Set<string>();
  private readonly lengths = new Map<string, { before: number; after: number }>();

  get size(): number {
    return this.forms.size;
  }

  add(form: string): void {
    const [before, after] = form.split(' ', 2).map(Number) as [number, number];
    this.forms.add(form);
    this.lengths.set(`${before} ${after}`, { before, after });
  }

  /** The keys of these forms that a value in a text is a part of. */
  copiesAt({ text, span: [start, end] }: Joined): Copy[] {
    return [...this.lengths.values()].flatMap(({ before, after }) => {
      const [from, to] = [start - before, end + after];
      if (from < 0 || to > text.length) return [];
      if (ENDS_IN_LETTER.test(text.charAt(from - 1)) || BEGINS_WITH_LETTER.test(text.charAt(to))) return [];
      const key = text.slice(from, to);
      const form = formOf({ text: key, span: [before, key.length - after] });
      return this.forms.has(form) ? [{ key, form }] : [];
    });
  }
}
