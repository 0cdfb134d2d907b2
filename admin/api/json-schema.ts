// The API's conventions on top of typebox. A schema checks requests, gives the handlers their types, and goes into
// the OpenAPI document, where one with a `title` is a named component.
import { type Static, type TObject, type TProperties, type TSchema, Type } from 'typebox';
import type { Dictionary } from '../../platform/contract/dictionary.js';

/** The keywords that the API's own code reads from a schema. */
export interface Keywords extends TSchema {
  title?: string;
  description?: string;
  type?: string | string[];
  enum?: unknown[];
  items?: Keywords;
  properties?: Record<string, Keywords>;
  additionalProperties?: unknown;
}

/** A string, with what it means. */
export const text = (description: string) => Type.String({ description });

/** A whole number, with what it means. */
export const integer = (description: string) => Type.Integer({ description });

/** True or false, with what it means. */
export const flag = (description: string) => Type.Boolean({ description });

/** Any JSON, with what it means. */
export const anyJson = (description: string) =>
  Type.Unknown({ type: ['object', 'array', 'string', 'number', 'boolean', 'null'], description });

/** One of these words. */
export function oneOf<const Words extends string[]>(words: readonly [...Words], description?: string) {
  return Type.Enum(words, { type: 'string', description });
}

/** A time in an answer. A handler gives a `Date`, which JSON writes as text. */
export function time(description?: string) {
  return Type.Unsafe<Date>(Type.String({ description, format: 'date-time' }));
}

/** A time as a caller may write it. */
export function givenTime(description: string) {
  const examples = ['2030-01-31T09:00:00+01:00'];
  return Type.String({ description: `${description} ISO 8601 with an offset.`, examples });
}

/** An object whose values are all text. `Type.Record` would use `patternProperties`, which few generators know. */
export function dictionary(description: string) {
  return Type.Unsafe<Dictionary>({ type: 'object', description, additionalProperties: Type.String() });
}

/** The same, or null. `Type.Union` would give an `anyOf`, whose errors do not say what to fix. */
export function orNull<Schema extends TSchema>(schema: Schema) {
  const { type, enum: values } = schema as Keywords;
  const nullable = { ...schema, type: [type, 'null'].flat(), enum: values && [...values, null] };
  return Type.Unsafe<Static<Schema> | null>(nullable);
}

/** An object in a request. An optional field may be null, as many languages write a missing one. */
export function input<Required extends TProperties, Optional extends TProperties = {}>(
  required: Required,
  optional?: Optional,
  title?: string,
) {
  const nullable = Object.entries(optional ?? {}).map(([name, each]) => [name, Type.Optional(orNull(each))]);
  const properties = { ...required, ...Object.fromEntries(nullable) };
  // The type leaves null out, because `RequestChecker` drops the fields that are null.
  return Type.Unsafe<Static<TObject<Required>> & Partial<Static<TObject<Optional>>>>(
    Type.Object(properties, { title, additionalProperties: false }),
  );
}

/** What an answer can be picked from. It may have further fields, and may lack those that can be null. */
type SourceOf<Value> = Value extends Date | string | number | boolean | null
  ? Value
  : Value extends (infer Item)[]
    ? readonly SourceOf<Item>[]
    : { [Name in keyof Value as null extends Value[Name] ? never : Name]: SourceOf<Value[Name]> } & {
        [Name in keyof Value]?: unknown extends Value[Name] ? unknown : SourceOf<Value[Name]>;
      };

/** The fields of a value that a schema lists, at every depth, with null for those that it lacks. */
export function pick<Schema extends TSchema>(schema: Schema, value: SourceOf<Static<Schema>>) {
  return pickFields(schema, value) as Static<Schema>;
}

function pickFields({ items, properties, additionalProperties }: Keywords, value: unknown): unknown {
  if (value === undefined || value === null) return null;
  if (items) return (value as unknown[]).map((item) => pickFields(items, item));
  // An `input` object, such as a stored schedule, is shown as it was given, even if it is not valid.
  if (properties === undefined || additionalProperties === false) return value;
  const picked: Record<string, unknown> = {};
  for (const name in properties) {
    picked[name] = pickFields(properties[name]!, (value as Record<string, unknown>)[name]);
  }
  return picked;
}
