// How values are erased from each kind of stored text, so that what is left can still be read.
import { randomUUID } from 'node:crypto';
import type { Dictionary } from '../contract/dictionary.js';
import { ERASED } from '../contract/erasure.js';
import { decodeData, encodeData } from '../queue/large-data.js';

/** How values go from a text, and from a key. */
export interface Erasing {
  eraseFrom(text: string): string;
  eraseFromKey(key: string): string;
  areIn(text: string): boolean;
}

/** A column's SQL type, and how to erase from its text. `erase` gives the same text if that has no value. */
export interface Format {
  readonly type: 'text' | 'json' | 'jsonb';
  erase(text: string, values: Erasing, detail: string | null): string;
}

/** Gives the very same value if it has nothing to erase. */
type Eraser = (value: unknown, values: Erasing, name: string) => unknown;

function mapMembers(
  value: unknown,
  values: Erasing,
  erase: Eraser,
  isErased = (_name: string) => false,
): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const before = Object.entries(value as Record<string, unknown>);
  const isList = Array.isArray(value);
  // What is filed under a customer's name goes with the name.
  const after = before.map(([name, member], index): [string, unknown] =>
    !isList && isErased(name)
      ? [`${values.eraseFrom(name)} ${index + 1}`, ERASED]
      : [name, erase(member, values, name)],
  );
  if (after.every(([name, member], index) => name === before[index]![0] && member === before[index]![1]))
    return value;
  return isList ? after.map(([, member]) => member) : Object.fromEntries(after);
}

/** A name such as `email` is the program's. One such as `ann@example.com` is data. */
const isProgramsName = (name: string) => /^[A-Za-z_$][\w$]*$/.test(name);

/** The members of the platform's JSON that hold a key or an id that a program has built. */
const KEY_MEMBERS = [
  'key',
  'order',
  'orderKey',
  'schedule',
  'scheduleId',
  'routingKey',
  'topic',
  'step',
  'fromStep',
];

const inMember = (text: string, values: Erasing, name: string, keyMembers = KEY_MEMBERS) =>
  keyMembers.includes(name) ? values.eraseFromKey(text) : values.eraseFrom(text);

function inTextsWith(keyMembers: string[]): Eraser {
  const erase: Eraser = (value, values, member) =>
    typeof value === 'string'
      ? inMember(value, values, member, keyMembers)
      : mapMembers(value, values, erase, (name) => !isProgramsName(name) && values.areIn(name));
  return erase;
}

const inTexts = inTextsWith(KEY_MEMBERS);
/** A program's `order` or `key` can be anything. But the data may be an alert's, which names a step or a schedule. */
const inProgramsTexts = inTextsWith(['step', 'scheduleId']);

const inEverything: Eraser = (value, values) => {
  if (typeof value === 'string') return values.eraseFrom(value);
  if (typeof value === 'number') return values.areIn(String(value)) ? ERASED : value;
  return mapMembers(value, values, inEverything, (name) => values.areIn(name));
};

function eraseFromJson(text: string, values: Erasing, erase: Eraser): string {
  const before: unknown = JSON.parse(text);
  const after = erase(before, values, '');
  return after === before ? text : JSON.stringify(after);
}

/** The members of a job's meta that hold only the platform's own words. */
const FIXED_IN_META = ['state', 'workDone', 'parked', 'exchange', 'secretFields', 'startedAt'];
const JSON_IN_META: Partial<Record<string, Eraser>> = {
  result: inEverything,
  context: inProgramsTexts,
  headers: inProgramsTexts,
};

const inMeta: Eraser = (value, values, name) => {
  if (FIXED_IN_META.includes(name)) return value;
  if (typeof value !== 'string') return mapMembers(value, values, inMeta);
  const inJson = JSON_IN_META[name];
  return inJson ? eraseFromJson(value, values, inJson) : inMember(value, values, name);
};

/** For JSON whose other members are read back as ids, states or schedules. */
function inMembers(...names: string[]): Eraser {
  const erase: Eraser = (value, values, name) =>
    names.includes(name) ? inTexts(value, values, name) : mapMembers(value, values, erase);
  return erase;
}

const inAlert = inMembers('error', 'step', 'scheduleId');

const json = (type: Format['type'], erase: Eraser): Format => ({
  type,
  erase: (text, values) => eraseFromJson(text, values, erase),
});

export const TEXT: Format = { type: 'text', erase: (text, values) => values.eraseFrom(text) };

export const KEY: Format = { type: 'text', erase: (text, values) => values.eraseFromKey(text) };

/** A key in a unique index. Two that differed only in a value must still differ. */
export const UNIQUE_KEY: Format = {
  type: 'text',
  erase(text, values) {
    const erased = values.eraseFromKey(text);
    return erased === text ? text : `${erased} ${randomUUID()}`;
  },
};

/** An array of keys, which is only tested and never written. Its `detail` is the array as JSON. */
export const KEY_LIST: Format = {
  type: 'text',
  erase: (text, values, keys) =>
    (JSON.parse(keys!) as (string | null)[]).some((key) => key && values.eraseFromKey(key) !== key)
      ? ERASED
      : text,
};

/** For a column that has data, or the length of data that is stored apart. */
const data = (erase: Eraser): Format => ({
  type: 'text',
  erase(text, values) {
    if (!text.startsWith('{')) return text;
    const before = decodeData(text);
    const after = erase(before, values, '');
    if (after === before) return text;
    return text.includes('\x1f') ? encodeData(after as Dictionary) : JSON.stringify(after);
  },
});

/** The data of a job, an event or a schedule. */
export const DATA = data(inProgramsTexts);
/** The same, if it is an alert. */
export const ALERT_DATA = data(inAlert);
export const ALERT = json('json', inAlert);

/** JSON of any shape that a job has given. */
export const RESULT = json('text', inEverything);
/** JSON whose shape is the platform's, such as an error. */
export const RECORD = json('json', inTexts);
/** An answer of the API, whose `id` can be a schedule's. */
export const ANSWER = json('json', inTextsWith(['id']));
export const META = json('jsonb', inMeta);
export const AUDIT_VALUE = json('json', inMembers('question', 'comment', 'fromStep', 'name'));

const IN_STEP_RESULT: Partial<Record<string, Eraser>> = {
  event: inMeta,
  approval: inTexts,
  linger: (value) => value,
};

/** Its `detail` is the step's kind. */
export const STEP_RESULT: Format = {
  type: 'text',
  erase: (text, values, kind) => eraseFromJson(text, values, IN_STEP_RESULT[kind!] ?? inEverything),
};
