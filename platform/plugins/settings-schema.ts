import { StoreJobsError } from '../contract/errors.js';
import type { IntegrationSettings } from '../contract/integration.js';
import { type FieldProblem, fieldProblems } from './field-problems.js';
import type { StoredIntegration } from './integrations.js';
import { isRecord } from './member-checks.js';

/** A claim may carry the settings of many stores. */
const MOST_BYTES = 32 * 1024;

type Described = Pick<StoredIntegration, 'name' | 'settingsSchema'>;

interface ObjectSchema {
  properties?: Record<string, { default?: unknown }>;
  additionalProperties?: unknown;
  patternProperties?: unknown;
}

/** The refusal of settings, with each problem by its field. */
export class InvalidSettings extends StoreJobsError {
  constructor(
    name: string,
    readonly problems: readonly FieldProblem[],
  ) {
    const all = [...new Set(problems.map(({ message }) => message))].join('; ');
    super('invalid_settings', `The settings are not valid for "${name}": ${all}.`);
  }
}

/** A misspelt secret would be stored in the clear, so a schema that lists its properties allows no others unless it says so. */
function isKnown(schema: ObjectSchema | null, field: string): boolean {
  if (schema === null) return false;
  if (Object.hasOwn(schema.properties ?? {}, field) || schema.patternProperties) return true;
  return Boolean(schema.additionalProperties ?? schema.properties === undefined);
}

/** The settings, with the schema's default for each that they lack. */
export function withDefaults(
  schema: ObjectSchema | null,
  settings: IntegrationSettings,
): IntegrationSettings {
  const defaults = Object.entries(schema?.properties ?? {})
    .filter(([, property]) => property.default !== undefined)
    .map(([field, property]) => [field, structuredClone(property.default)]);
  return { ...Object.fromEntries(defaults), ...settings };
}

/** What settings become by some changes, in which `null` removes one. Throws {@link InvalidSettings}. */
export function changedSettings(
  { name, settingsSchema: schema }: Described,
  before: IntegrationSettings,
  changes: unknown,
): IntegrationSettings {
  const refuse = (message: string) =>
    new InvalidSettings(name, [{ field: '', keyword: '', params: {}, message }]);
  if (!isRecord(changes)) throw refuse('they must be an object');
  let given: IntegrationSettings;
  try {
    given = JSON.parse(JSON.stringify(changes)) as IntegrationSettings;
  } catch {
    throw refuse('they must be JSON values');
  }
  const kept = Object.entries({ ...before, ...given }).filter(
    ([field, value]) => value !== null && isKnown(schema, field),
  );
  const settings = withDefaults(schema, Object.fromEntries(kept));
  const json = JSON.stringify(settings);
  if (Buffer.byteLength(json) > MOST_BYTES) throw refuse(`they may take at most ${MOST_BYTES} bytes as JSON`);

  const problems: FieldProblem[] = Object.keys(given)
    .filter((field) => given[field] !== null && !isKnown(schema, field))
    .map((field) => ({
      field,
      keyword: 'additionalProperties',
      params: {},
      message: `${JSON.stringify(field)} is not one of its settings`,
    }));
  problems.push(...fieldProblems(schema, settings));
  if (problems.length > 0) throw new InvalidSettings(name, problems);
  return settings;
}
