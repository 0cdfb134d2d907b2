import { Ajv, type ErrorObject, type Options, type ValidateFunction } from 'ajv';
import ajv04 from 'ajv-draft-04';
import formats from 'ajv-formats';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import traverse from 'json-schema-traverse';
import { refuseMisspeltKeywords } from './schema-mistakes.js';

/** Keywords that came after draft 7, which would pass over them. */
const LATER_KEYWORDS = /"(unevaluatedProperties|dependentRequired|dependentSchemas)":/;

/** A pattern may have `\p{L}`, which needs Unicode mode, or `\-`, which that mode refuses. */
function regExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

// ajv's strict mode refuses much that JSON Schema allows, such as unknown keywords and formats.
const OPTIONS: Options = {
  logger: false,
  ownProperties: true,
  strictSchema: false,
  code: { regExp: Object.assign(regExp, { code: 'regExp' }) },
};

type Draft = new (options: Options) => Ajv;

/** One for each draft, since compiling a draft's own schema takes far longer than compiling a plugin's. */
const schemaCheckers = new Map<Draft, Ajv>();

/**
 * Compiles a job's `dataSchema`, and throws if it is not a valid schema. The function that it returns says
 * what is wrong with some data, or gives `undefined`. It names fields but never values, which may be secret.
 */
export function compileDataSchema(schema: object): (data: unknown) => string | undefined {
  const validate = compileSchema(schema);
  return (data) => {
    if (validate(data)) return undefined;
    return [...new Set(validate.errors?.map(describeSchemaError))].join('; ');
  };
}

/** Throws if it is not a valid schema. */
export function compileSchema(schema: object, options: Options = {}): ValidateFunction {
  if ('$async' in schema && schema.$async) throw new Error('"$async" schemas are not supported');
  // An ajv for each schema, so that one plugin's `$id` means nothing to another.
  const Draft = draftOf(schema);
  const ajv = new Draft({ ...OPTIONS, ...options, validateSchema: false });
  formats.default(ajv);
  refuseMisspeltKeywords(schema, (name) => name in ajv.RULES.keywords);
  // The draft is chosen already, and ajv knows each by only one spelling of its address.
  const unnamed = JSON.parse(JSON.stringify({ ...schema, $schema: undefined }));
  // To JSON Schema these are unknown keywords, but ajv refuses them even when it is not strict.
  if (Draft !== ajv04.default) ajv.removeKeyword('id');
  traverse(unnamed, (part: Record<string, unknown>) => {
    if (part['type'] === undefined && typeof part['nullable'] === 'boolean') delete part['nullable'];
  });
  if (!schemaCheckers.has(Draft)) schemaCheckers.set(Draft, new Draft(OPTIONS));
  void schemaCheckers.get(Draft)!.validateSchema(unnamed, true);
  return ajv.compile(unnamed);
}

function draftOf(schema: object): Draft {
  const draft = '$schema' in schema ? String(schema.$schema) : '';
  if (draft.includes('2020-12')) return Ajv2020;
  if (draft.includes('draft-04')) return ajv04.default;
  if (draft.includes('2019-09') || LATER_KEYWORDS.test(JSON.stringify(schema))) return Ajv2019;
  return Ajv;
}

/** Says what is wrong, naming fields but never values. */
export function describeSchemaError({
  keyword,
  instancePath,
  propertyName,
  params,
  message,
}: ErrorObject): string {
  const field = propertyName ?? instancePath.slice(1).replaceAll('~1', '/').replaceAll('~0', '~');
  const subject = field === '' ? 'the data' : quoted(field);
  switch (keyword) {
    case 'required':
      return `${quoted(params['missingProperty'])} is required`;
    case 'additionalProperties':
    case 'unevaluatedProperties':
    case 'propertyNames': {
      const name = params['additionalProperty'] ?? params['unevaluatedProperty'] ?? params['propertyName'];
      return `${quoted(name)} is not a field of this job`;
    }
    case 'enum':
      return `${subject} must be one of ${params['allowedValues'].map(quoted).join(', ')}`;
    case 'const':
      return `${subject} must be ${quoted(params['allowedValue'])}`;
    default:
      return `${subject} ${message}`;
  }
}

function quoted(value: unknown): string {
  return JSON.stringify(value);
}
