import type { Hint } from './hint.js';
import { routine } from './routines.js';

type List<Item> = readonly (Item | null | undefined)[];

/** Numbers as a SQL array. Much quicker than the driver's general encoding. */
export function numberArray(values: List<number>): string {
  return `{${JSON.stringify(values).slice(1, -1)}}`;
}

/** Texts as a `text[]` in PostgreSQL's binary form, which needs no escaping here and no parsing there. */
function binaryTextArray(texts: List<string>): Buffer {
  const TEXT_OID = 25;
  // One dimension that may have nulls, the type, the length and the first index.
  const head = [1, 1, TEXT_OID, texts.length, 1];
  const size = texts.reduce((sum, text) => sum + 4 + Buffer.byteLength(text ?? ''), head.length * 4);
  const array = Buffer.allocUnsafe(size);
  let at = head.reduce((offset, number) => array.writeInt32BE(number, offset), 0);
  for (const text of texts) {
    const bytes = array.write(text ?? '', at + 4);
    at = array.writeInt32BE(typeof text === 'string' ? bytes : -1, at) + bytes;
  }
  return array;
}

const asItIs = <Value>(value: Value): unknown => value;
const toJson = (value: object | null) => JSON.stringify(value);

/** For each type that an argument can be declared with, the value that it takes and how that is sent. */
const ENCODERS = {
  text: asItIs<string>,
  /** A store's id, for a routine that takes its number as `p_tenant`. That is null for an unknown store. */
  tenant: asItIs<string>,
  uuid: asItIs<string>,
  bytea: asItIs<Buffer>,
  boolean: asItIs<boolean>,
  int: asItIs<number>,
  bigint: asItIs<number>,
  float8: asItIs<number>,
  timestamptz: asItIs<string>,
  interval: (ms: number) => `${ms} ms`,
  json: toJson,
  jsonb: toJson,
  'text[]': asItIs<List<string>>,
  'tid[]': asItIs<List<string>>,
  'xid[]': asItIs<List<string>>,
  'boolean[]': asItIs<List<boolean>>,
  'int[]': numberArray,
  'bigint[]': numberArray,
  'bigint[] of texts': asItIs<List<string>>,
  'float8[]': numberArray,
  'jsonb[]': (values: List<object>) => values.map((value) => value && toJson(value)),
  'text[] in binary': binaryTextArray,
  /** For fixed words that need no quoting, which saves the driver's escaping. */
  'text[] of words': (words: readonly string[]) => `{${words.join()}}`,
  /** JSON escapes its control characters, so a line break can separate JSON texts. */
  'text of lines': (texts: readonly string[]) => texts.join('\n'),
  'text of JSON lines': (values: readonly (object | null)[]) => values.map(toJson).join('\n'),
};

type SqlType = keyof typeof ENCODERS;
type ValueOf<Type> = Type extends SqlType ? Parameters<(typeof ENCODERS)[Type]>[0] : never;

/** A routine's arguments in order, with `dueBy` for `p_due_by`. A type that ends with `?` allows null. */
type Signature = Record<string, SqlType | `${SqlType}?`>;

/** The values that a call must give for a signature. */
export type ArgumentsOf<Declared> = {
  [Name in keyof Declared]: Declared[Name] extends `${infer Type}?`
    ? ValueOf<Type> | null | undefined
    : ValueOf<Declared[Name]>;
};

/** A SQL function that TypeScript calls, through `Session.call`. */
export interface Routine<Arguments, Answer> {
  readonly name: string;
  readonly signature: Signature;
  readonly returnsAnswer: boolean;
  /** The call, with the placeholders of pg and with those of Knex. */
  readonly statement: { readonly pg: string; readonly knex: string };
  readonly encode: (args: Arguments) => unknown[];
  /** Parses the statement's result, and announces the hints that the declaration finds in it. */
  readonly read: (rows: AnswerRow[], session: { announce(hints: readonly Hint[]): void }) => Answer;
}

/** The answer is JSON that travels as text, out of reach of parsers that the host has given to pg. */
export interface AnswerRow {
  answer: string | null;
}

/** Every declaration in the modules loaded so far, for the test that compares them with the database. */
export const declaredRoutines: Routine<never, unknown>[] = [];

/** The statement that calls a routine with these SQL expressions, and gives an {@link AnswerRow}. */
export function callStatement(name: string, expressions: string[]): string {
  return `SELECT ${routine(name)}(${expressions.join(', ')})::text AS answer`;
}

/** Declares the arguments of a function in a `.sql` file. One of the `returning` methods completes it. */
export function defineRoutine<const Declared extends Signature>(name: string, signature: Declared) {
  const encoders = Object.entries(signature).map(([argument, type]) => {
    const encode = ENCODERS[type.replace('?', '') as SqlType] as (value: unknown) => unknown;
    return ({ [argument]: value }: Record<string, unknown>) =>
      value === null || value === undefined ? null : encode(value);
  });
  const statementWith = (placeholderAt: (index: number) => string) => {
    const expressionOf = (type: string, index: number) =>
      type === 'tenant' ? `${routine('tenant_no')}(${placeholderAt(index)})` : placeholderAt(index);
    return callStatement(name, Object.values(signature).map(expressionOf));
  };

  function declare<Answer>(
    returnsAnswer: boolean,
    hintsOf?: (answer: Answer) => readonly Hint[],
    parse = (rows: AnswerRow[]) => JSON.parse(rows[0]!.answer || 'null') as Answer,
  ) {
    const declared: Routine<ArgumentsOf<Declared>, Answer> = {
      name,
      signature,
      returnsAnswer,
      statement: { pg: statementWith((index) => `$${index + 1}`), knex: statementWith(() => '?') },
      encode: (args) => encoders.map((encode) => encode(args)),
      read(rows, session) {
        const answer = parse(rows);
        if (hintsOf) session.announce(hintsOf(answer));
        return answer;
      },
    };
    declaredRoutines.push(declared);
    return declared;
  }

  return {
    /** `announce` gives the hints to send once the call is committed. */
    returning: <Answer>(options?: { announce: (answer: Answer) => readonly Hint[] }) =>
      declare(true, options?.announce),
    /** For a routine whose answer, unless it is null, also has `hints`, which are announced. */
    returningWithHints: <Answer extends object | null>() =>
      declare<Answer>(true, (answer) => (answer as { hints: Hint[] } | null)?.hints ?? []),
    /** For a routine that answers with the hints to announce, or with null if it found nothing to change. */
    returningHints: () => declare<Hint[] | null>(true, (hints) => hints ?? []),
    /** For a routine that returns a set of texts. */
    returningTexts: () => declare(true, undefined, (rows) => rows.map(({ answer }) => answer)),
    returningNothing: () => declare<void>(false),
  };
}
