import { Ajv, type ErrorObject, type Options, type ValidateFunction } from 'ajv';
import formats from 'ajv-formats';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';

const OPTIONS: Options = { logger: false, ownProperties: true };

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
  const ajv = ajvFor(schema, { ...OPTIONS, ...options });
  formats.default(ajv);
  // Titles and descriptions in other languages, for forms.
  ajv.addKeyword('translations');
  return ajv.compile(schema);
}

function ajvFor(schema: object, options: Options): Ajv {
  const draft = '$schema' in schema ? String(schema.$schema) : '';
  if (draft.includes('2020-12')) return new Ajv2020(options);
  if (draft.includes('2019-09')) return new Ajv2019(options);
  return new Ajv(options);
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
