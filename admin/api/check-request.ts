import type { ParsedUrlQuery } from 'node:querystring';
import { Ajv2020, type ErrorObject, type ValidateFunction } from 'ajv/dist/2020.js';
import { show } from '../../platform/calendar/typed-text.js';
import { KEY_SCHEMA } from './idempotency.js';
import type { Keywords } from './json-schema.js';
import type { Operation } from './operation.js';
import { type FieldError, Problem } from './problem.js';

const MOST_ERRORS_SHOWN = 20;
const AJV_OPTIONS = { allErrors: true, verbose: true, allowUnionTypes: true, validateSchema: false };
const KINDS: Record<string, string> = {
  string: 'a string, in quotes',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'an array',
  object: 'an object',
};

/** Gives an operation's input, or throws a problem that names each field to fix. */
export type RequestCheck = (query: ParsedUrlQuery, body: unknown) => object;

/** Names fields but never their values, which may be secret. */
function describe({ keyword, instancePath, params, message, parentSchema }: ErrorObject): FieldError {
  const at = (detail: string, name?: string) => ({
    field: name === undefined ? instancePath : `${instancePath}/${show(name)}`,
    detail,
  });
  switch (keyword) {
    case 'required':
      return at('is required', params['missingProperty']);
    case 'additionalProperties': {
      const known = Object.keys(parentSchema!['properties']).join(', ');
      return at(`is not known (${known ? `use ${known}` : 'leave it out'})`, params['additionalProperty']);
    }
    case 'type':
      return at(`must be ${KINDS[[params['type']].flat()[0]]}`);
    case 'enum':
      return at(`must be one of ${params['allowedValues'].filter(Boolean).join(', ')}`);
    case 'pattern':
      return at(
        parentSchema!['examples'] ? `must look like ${parentSchema!['examples'][0]}` : 'is malformed',
      );
    default:
      return at(message!);
  }
}

function refusal(errors: ErrorObject[], place: 'body' | 'query'): Problem {
  const tooMany = errors.find((error) => error.keyword === 'maxItems' && error.instancePath === '/items');
  if (tooMany) {
    const limit: number = tooMany.params['limit'];
    return new Problem('batch_too_large', `One request takes at most ${limit} items. Split the list.`);
  }
  const shown = errors.slice(0, MOST_ERRORS_SHOWN).map(describe);
  if (place === 'query') for (const error of shown) error.field = error.field.split('/')[1]!;
  const sentences = shown.map(({ field, detail }) => `${field ? `"${field}"` : 'it'} ${detail}`);
  if (errors.length > shown.length) sentences.push(`and ${errors.length - shown.length} more`);
  return new Problem('invalid_request', `The ${place} is not valid: ${sentences.join('; ')}.`, {
    errors: shown,
  });
}

/** An empty parameter counts as a missing one, and a list may be repeated or have commas. */
function readQuery(schemas: Record<string, Keywords>, query: ParsedUrlQuery): object {
  const given = Object.entries(query).filter(([, value]) => value !== '');
  const asList = (value: unknown) =>
    String(value)
      .split(',')
      .map((item) => item.trim());
  return Object.fromEntries(
    given.map(([name, value]) => [name, schemas[name]?.type === 'array' ? asList(value) : value]),
  );
}

/** Checks requests against the schemas of their operations. */
export class RequestChecker {
  private readonly bodies = new Ajv2020(AJV_OPTIONS);
  private readonly queries = new Ajv2020({ ...AJV_OPTIONS, coerceTypes: true, useDefaults: true });
  private isKey: ValidateFunction | undefined;

  /** Compiles on first use, so that a host starts no slower for operations that nobody calls. */
  checkOf(operation: Operation): RequestCheck {
    let isQuery: ValidateFunction | undefined;
    let isBody: ValidateFunction<object> | undefined;
    return (rawQuery, body) => {
      const properties = operation.query?.properties ?? {};
      isQuery ??= this.queries.compile({ type: 'object', properties, additionalProperties: false });
      const query = readQuery(properties, rawQuery);
      if (!isQuery(query)) throw refusal(isQuery.errors!, 'query');
      if (operation.body === undefined) return query;

      isBody ??= this.bodies.compile<object>(operation.body);
      if (!isBody(body)) throw refusal(isBody.errors!, 'body');
      return Object.fromEntries(Object.entries(body).filter(([, value]) => value !== null));
    };
  }

  /** The key in an `Idempotency-Key` header, where it may stand in quotes. */
  keyOf(header: string): string {
    const key = header.replace(/^"(.*)"$/, '$1');
    this.isKey ??= this.bodies.compile(KEY_SCHEMA);
    if (this.isKey(key)) return key;
    const detail = `must be 1 to ${KEY_SCHEMA.maxLength} printable ASCII characters, such as a UUID`;
    throw new Problem('invalid_request', `"Idempotency-Key" ${detail}.`, {
      errors: [{ field: 'Idempotency-Key', detail }],
    });
  }
}
