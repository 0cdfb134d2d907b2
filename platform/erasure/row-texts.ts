import type { Erasing } from './formats.js';
import type { Place } from './places.js';
import type { Joined, Values } from './values.js';

/** A row's columns as text, with the `detail` of its place. */
export interface StoredTexts {
  texts: (string | null)[];
  detail: string | null;
}

/** What erasing would make of a row's texts. */
export interface Texts {
  /** The new text of each column that has a value as whole words. */
  erased: Map<string, string>;
  /** Its keys in which signs join a value to other words. */
  keys: string[];
  /** Where they do so in its other texts. */
  joined: Joined[];
  /** The same as `erased`, if the values also go from these of its keys, and wherever else `goes` says so. */
  erasedWith(keys: readonly string[], goes: (joined: Joined) => boolean): Map<string, string>;
}

/** Whether a row has a value at all, if only inside a longer word. */
export const hasValue = ({ erased, keys, joined }: Texts) => erased.size + keys.length + joined.length > 0;

export function readTexts(columns: Place['columns'], row: StoredTexts, values: Values): Texts {
  function eraseColumns(eraseFrom: Erasing['eraseFrom'], eraseFromKey: Erasing['eraseFromKey']) {
    const erasing: Erasing = { eraseFrom, eraseFromKey, areIn: (text) => eraseFrom(text) !== text };
    const erased = new Map<string, string>();
    for (const [index, [name, format]] of Object.entries(columns).entries()) {
      const before = row.texts[index] ?? null;
      const after = before && format.erase(before, erasing, row.detail);
      if (after !== before) erased.set(name, after!);
    }
    return erased;
  }

  const keys = new Set<string>();
  const joined: Joined[] = [];
  const erased = eraseColumns(
    (text) =>
      values.eraseJoined(text, (each) => {
        joined.push(each);
        return false;
      }),
    (key) =>
      values.eraseJoined(key, () => {
        keys.add(key);
        return false;
      }),
  );
  const erasedWith: Texts['erasedWith'] = (going, goes) =>
    going.length === 0 && !joined.some(goes)
      ? erased
      : eraseColumns(
          (text) => values.eraseJoined(text, goes),
          (key) => values.eraseJoined(key, () => going.includes(key)),
        );
  return { erased, keys: [...keys], joined, erasedWith };
}
