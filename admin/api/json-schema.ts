/** A JSON Schema, which both ajv and the OpenAPI document take. One with a `title` is a named component. */
export interface Schema {
  type: string | string[];
  properties?: Record<string, Schema>;
  enum?: readonly unknown[];
  [keyword: string]: unknown;
}

type Fields = Record<string, Schema>;

function ofType(type: string) {
  return (description?: string, more: object = {}): Schema => ({ type, description, ...more });
}

/** Text. */
export const text = ofType('string');
/** A whole number. */
export const integer = ofType('integer');
/** True or false. */
export const flag = ofType('boolean');

/** A time as the API writes it. */
export function time(description?: string): Schema {
  return text(description, { format: 'date-time' });
}

/** A time as a caller may write it. */
export function givenTime(description: string): Schema {
  return text(`${description} ISO 8601 with an offset.`, { examples: ['2030-01-31T09:00:00+01:00'] });
}

/** One of some words. */
export function choice(values: readonly string[], description?: string): Schema {
  return text(description, { enum: values });
}

/** An array. */
export function list(items: Schema, description?: string, more: object = {}): Schema {
  return { type: 'array', description, items, ...more };
}

/** An object whose values are all text. */
export function dictionary(description: string): Schema {
  return { type: 'object', description, additionalProperties: { type: 'string' } };
}

/** The same, or null. */
export function orNull(schema: Schema): Schema {
  return { ...schema, type: [schema.type, 'null'].flat(), enum: schema.enum && [...schema.enum, null] };
}

/** An object in an answer. Every field is always there, and later versions may add more. */
export function output(properties: Fields, title?: string): Schema {
  return { title, type: 'object', required: Object.keys(properties), properties };
}

/** An object in a request. An optional field may be null, as many languages write a missing one. */
export function input(required: Fields, optional: Fields = {}, title?: string): Schema {
  const nullable = Object.entries(optional).map(([name, schema]) => [name, orNull(schema)] as const);
  return {
    title,
    type: 'object',
    required: Object.keys(required),
    properties: { ...required, ...Object.fromEntries(nullable) },
    additionalProperties: false,
  };
}

/** The fields of a value that an `output` schema lists, with null for those that it lacks. */
export function pick(schema: Schema, value: object): object {
  const picked: Record<string, unknown> = {};
  for (const name in schema.properties) picked[name] = (value as Record<string, unknown>)[name] ?? null;
  return picked;
}
