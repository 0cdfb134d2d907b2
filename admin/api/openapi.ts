import { STATUS_CODES } from 'node:http';
import { Type } from 'typebox';
import { KEY_SCHEMA } from './idempotency.js';
import { integer, type Keywords, oneOf, text } from './json-schema.js';
import type { Operation } from './operation.js';
import type { ApiSettings } from './options.js';
import { type ProblemCode, STATUSES } from './problem.js';
import { JSON_PART } from './read-upload.js';

const OF_ANY_REQUEST: ProblemCode[] = [
  'unauthorized',
  'invalid_request',
  'rate_limited',
  'internal_error',
  'database_unavailable',
  'platform_stopped',
  'tenant_moving',
  'tenant_moved',
];
const OF_ANY_CHANGE: ProblemCode[] = [
  'malformed_body',
  'read_only_token',
  'forbidden',
  'busy',
  'body_too_large',
  'unsupported_media_type',
  'idempotency_key_reused',
];

const PROBLEM = Type.Object(
  {
    title: text('The name of the status.'),
    status: Type.Integer(),
    code: oneOf(Object.keys(STATUSES), 'Stable, for programs.'),
    detail: text('The cause and the way out, for people.'),
    errors: Type.Array(
      Type.Object({
        field: text("A parameter's name, or a JSON pointer into the body."),
        detail: Type.String(),
      }),
      { description: 'For `invalid_request`, the first things to fix.' },
    ),
  },
  { title: 'Problem' },
);

const KEY_PARAMETER = {
  name: 'Idempotency-Key',
  in: 'header',
  description: 'A repeat with the same key changes nothing, and gets the answer that the first success got.',
  schema: KEY_SCHEMA,
};

function problemResponses({ method, problems = [] }: Operation) {
  const codes = [...problems, ...OF_ANY_REQUEST, ...(method === 'GET' ? [] : OF_ANY_CHANGE)];
  const responses = [...new Set(codes.map((code) => STATUSES[code]))].map((status) => {
    const names = codes.filter((code) => STATUSES[code] === status).map((code) => `\`${code}\``);
    const response = {
      description: `${STATUS_CODES[status]}: ${names.join(', ')}.`,
      headers: [429, 503].includes(status) ? { 'Retry-After': { schema: integer('Seconds.') } } : undefined,
      content: { 'application/problem+json': { schema: PROBLEM } },
    };
    return [status, response] as const;
  });
  return Object.fromEntries(responses);
}

function withFiles(body: object) {
  const file = { type: 'string', format: 'binary', description: "A file, under its part's name." };
  return {
    schema: {
      type: 'object',
      required: [JSON_PART],
      properties: { [JSON_PART]: body },
      additionalProperties: file,
    },
    encoding: { [JSON_PART]: { contentType: 'application/json' } },
  };
}

function describe(operation: Operation) {
  const { name, method, path, summary, description, query, body, status = 200, answer } = operation;
  const isChange = method !== 'GET';
  const headers = {
    Location: operation.location && { schema: text('Where it can be read.') },
    'Idempotent-Replayed': {
      schema: oneOf(['true'], 'Set if an earlier request got this answer.'),
    },
  };
  return {
    operationId: name,
    tags: [path.split('/')[1]],
    summary,
    description,
    parameters: [
      ...Array.from(path.matchAll(/\{(\w+)\}/g), ([, name]) => ({
        name,
        in: 'path',
        required: true,
        schema: Type.String(),
      })),
      ...Object.entries(query?.properties ?? {}).map(([name, schema]) => ({
        name,
        in: 'query',
        description: (schema as Keywords).description,
        schema,
      })),
      ...(isChange ? [KEY_PARAMETER] : []),
    ],
    requestBody: body && {
      required: 'required' in body,
      content: {
        'application/json': { schema: body },
        'multipart/form-data': operation.beforeFiles && withFiles(body),
      },
    },
    responses: {
      [status]: {
        description: STATUS_CODES[status],
        headers: isChange ? headers : undefined,
        content: { [operation.isDownload ? '*/*' : 'application/json']: { schema: answer } },
      },
      ...problemResponses(operation),
    },
  };
}

function limitsInWords({ maxBodyBytes, maxBatchSize, rateLimit }: ApiSettings): string {
  const sizes = `Apart from files, a request takes at most ${maxBodyBytes} bytes and ${maxBatchSize} jobs.`;
  return rateLimit
    ? `${sizes} A store may make ${rateLimit.requests} requests in ${rateLimit.seconds} s.`
    : sizes;
}

/** Puts a reference in the place of each schema that has a title. Generated clients name their types so. */
function withReferences(value: object, schemas: Record<string, object>): object {
  const json = JSON.stringify(value, (key, each: Keywords | null) => {
    const title = each?.['title'];
    if (key === '' || typeof title !== 'string') return each;
    schemas[title] ??= withReferences(each!, schemas);
    return { $ref: `#/components/schemas/${title}` };
  });
  return JSON.parse(json) as object;
}

/** The OpenAPI document of these operations. Its `servers` depend on the request, and are left out. */
export function openApiDocument(operations: readonly Operation[], settings: ApiSettings): object {
  const paths: Record<string, object> = {};
  for (const each of operations)
    paths[each.path] = { ...paths[each.path], [each.method.toLowerCase()]: describe(each) };
  const schemas = {};
  return {
    openapi: '3.1.0',
    info: {
      title: 'storejobs',
      version: '1',
      description: `One store's jobs, events and schedules. ${limitsInWords(settings)}`,
    },
    security: [{ token: [] }],
    paths: withReferences(paths, schemas),
    components: {
      securitySchemes: {
        token: {
          type: 'http',
          scheme: 'bearer',
          description:
            "One of the store's API tokens. `GET /token` gives its scopes. A job type that it may not see is as if it were not there.",
        },
      },
      schemas,
    },
  };
}
