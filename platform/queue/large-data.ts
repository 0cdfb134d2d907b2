// Data is stored as JSON, or, if it has long values, packed: JSON in which each of those is a number, followed by the
// values as they are. Orders and documents are full of quotes, and undoing their escapes is most of what JSON costs.
import type { Dictionary } from '../contract/dictionary.js';

/** Data of up to this many characters travels in its job's row. */
const MOST_IN_ROW = 1000;
const LONG_VALUE = 200;
const SEPARATOR = '\x1f';

/** PostgreSQL's text holds neither NUL nor half of a surrogate pair. JSON escapes them, and the separator. */
function canStandAlone(value: string): boolean {
  return (
    value.length >= LONG_VALUE && !value.includes(SEPARATOR) && !value.includes('\0') && value.isWellFormed()
  );
}

/** The text that is stored for checked data. Short ones are always JSON. */
export function encodeData(data: Dictionary): string {
  let longCharacters = 0;
  for (const value of Object.values(data)) if (value.length >= LONG_VALUE) longCharacters += value.length;
  if (longCharacters <= MOST_IN_ROW) return JSON.stringify(data);

  const long: string[] = [];
  const fields = Object.entries(data).map(([name, value]) => [
    name,
    canStandAlone(value) ? long.push(value) : value,
  ]);
  return [JSON.stringify(Object.fromEntries(fields)), ...long].join(SEPARATOR);
}

/** Undoes {@link encodeData}. */
export function decodeData(text: string): Dictionary {
  const jsonEnd = text.indexOf(SEPARATOR);
  if (jsonEnd === -1) return JSON.parse(text) as Dictionary;
  const data = JSON.parse(text.slice(0, jsonEnd)) as Record<string, string | number>;
  // The values follow in the order of their fields. The last is the rest of the text, which need not be searched.
  const packed = Object.keys(data).filter((name) => typeof data[name] === 'number');
  let start = jsonEnd + 1;
  for (const name of packed) {
    const end = data[name] === packed.length ? text.length : text.indexOf(SEPARATOR, start);
    data[name] = text.slice(start, end);
    start = end + 1;
  }
  return data as Dictionary;
}

/** What goes in the row of a job or an event: its data, or the length of data that is stored apart. */
export function dataInRow(text: string): string {
  return text.length > MOST_IN_ROW ? String(text.length) : text;
}

/** The data that is stored apart, with null for each of the others. Null if none is. */
export function dataApart(lists: readonly (readonly string[])[]): (string | null)[] | null {
  if (!lists.some((texts) => texts.some((text) => text.length > MOST_IN_ROW))) return null;
  return lists.flat().map((text) => (text.length > MOST_IN_ROW ? text : null));
}
