import type { ErrorObject, ValidateFunction } from 'ajv';
import { compileSchema, describeSchemaError } from './data-schema.js';

/** One thing that is wrong with settings or data. It never holds the value, which may be secret. */
export interface FieldProblem {
  /** Empty if it is about them as a whole. */
  readonly field: string;
  /** The JSON Schema keyword that is not met, with its parameters. */
  readonly keyword: string;
  readonly params: Readonly<Record<string, unknown>>;
  readonly message: string;
}

/** By the schema's text, since each reading from the database gives a new object. There are as many as plugins. */
const validators = new Map<string, ValidateFunction>();

function validatorFor(schema: object): ValidateFunction {
  const text = JSON.stringify(schema);
  if (!validators.has(text)) validators.set(text, compileSchema(schema, { allErrors: true }));
  return validators.get(text)!;
}

function problemOf(error: ErrorObject): FieldProblem {
  const { keyword, params, instancePath } = error;
  const [, own = params['missingProperty'] ?? ''] = instancePath.split('/');
  const field = String(own).replaceAll('~1', '/').replaceAll('~0', '~');
  return { field, keyword, params, message: describeSchemaError(error) };
}

/** Everything that is wrong with an object by its schema, each with its field, as a form shows it. */
export function fieldProblems(schema: object | null, value: unknown): FieldProblem[] {
  const validate = validatorFor(schema ?? {});
  return validate(value) ? [] : validate.errors!.map(problemOf);
}
