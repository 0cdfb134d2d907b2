import { JobContext } from '../contract/job-context.js';
import { limitsProblem } from './check-limits.js';
import { compileDataSchema } from './data-schema.js';
import {
  expect,
  expectCount,
  isRecord,
  joined,
  thrownBy,
  type Unchecked,
  unknownSettings,
} from './member-checks.js';

const MEMBERS = ['id', 'name', 'description', 'settingsSchema', 'limits', 'breaker'];
const MOST_FAILURES = 1000;

/** Whether a value can be an integration's ID, which is also a part of addresses. */
export function isIntegrationId(value: unknown): value is string {
  return typeof value === 'string' && /^[a-z0-9][a-z0-9._-]{0,63}$/i.test(value);
}

/** What is wrong with a job's `integration`, if anything is. Having none is fine. */
export function integrationProblem({ integration, supportedContext, scope }: Unchecked): string | undefined {
  if (integration === undefined) return undefined;
  if (!isRecord(integration)) {
    return expect(
      'integration',
      integration,
      "an object such as { id: 'acme-erp', name: 'Acme ERP' }",
      false,
    );
  }
  if (supportedContext === JobContext.InProcess || scope === 'platform') {
    return 'integration is only for queued jobs of a store: a store installs it, and its jobs can be held';
  }
  const { id, name, description = '', settingsSchema, limits } = integration;
  return joined(
    expect(
      'integration.id',
      id,
      'up to 64 letters, digits, dots, hyphens and underscores',
      isIntegrationId(id),
    ),
    expect('integration.name', name, 'some text', typeof name === 'string' && name.trim() !== ''),
    expect('integration.description', description, 'text', typeof description === 'string'),
    settingsSchemaProblem(settingsSchema),
    limitsProblem(limits)?.replaceAll(/(^|; )limits/g, '$1integration.limits'),
    breakerProblem(integration['breaker']),
    ...unknownSettings('integration', integration, MEMBERS),
  );
}

function breakerProblem(breaker: unknown): string | undefined {
  const member = 'integration.breaker';
  if (breaker === undefined || breaker === false) return undefined;
  if (!isRecord(breaker))
    return expect(member, breaker, 'false, or an object such as { failures: 10 }', false);
  const { failures = 1 } = breaker;
  return joined(
    expectCount(`${member}.failures`, failures, MOST_FAILURES),
    ...unknownSettings(member, breaker, ['failures']),
  );
}

function settingsSchemaProblem(schema: unknown): string | undefined {
  const member = 'integration.settingsSchema';
  if (schema === undefined) return undefined;
  if (!isRecord(schema) || (schema['type'] ?? 'object') !== 'object') {
    return expect(member, schema, "a JSON Schema with type: 'object'", false);
  }
  return thrownBy(member, () => {
    compileDataSchema(schema);
    const { properties = {}, ...rest } = schema;
    const plain = Object.values(properties as Unchecked).filter((property) => !isSecret(property));
    // Secrets are told from the rest by name, so one that is marked anywhere else would be stored in the clear.
    if ([rest, ...plain].some(mentionsSecret)) {
      throw new Error('writeOnly counts only on one of its own properties. Mark the whole property');
    }
  });
}

/** The secrets among the properties of a `settingsSchema` or a `dataSchema`. */
export function writeOnlyFields(schema: object | null | undefined): string[] {
  const { properties = {} } = (schema ?? {}) as { properties?: Record<string, unknown> };
  return Object.keys(properties).filter((field) => isSecret(properties[field]));
}

function isSecret(property: unknown): boolean {
  return isRecord(property) && property['writeOnly'] === true;
}

function mentionsSecret(part: unknown): boolean {
  return isSecret(part) || (Object(part) === part && Object.values(part as object).some(mentionsSecret));
}
