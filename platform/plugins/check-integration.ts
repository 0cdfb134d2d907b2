import { JobContext } from '../contract/job-context.js';
import { LIMITS } from './check-limits.js';
import { compileDataSchema } from './data-schema.js';
import {
  expect,
  expectCount,
  isRecord,
  must,
  optional,
  OPTIONAL_TEXT,
  settingsRule,
  SOME_TEXT,
  thrownBy,
  type Unchecked,
} from './member-checks.js';

const MOST_FAILURES = 1000;

const BREAKER = settingsRule('false, or an object such as { failures: 10 }', {
  failures: optional((member, failures) => expectCount(member, failures, MOST_FAILURES)),
});

const INTEGRATION = settingsRule("an object such as { id: 'acme-erp', name: 'Acme ERP' }", {
  id: must('up to 64 letters, digits, dots, hyphens and underscores', isIntegrationId),
  name: SOME_TEXT,
  description: OPTIONAL_TEXT,
  settingsSchema: optional(settingsSchemaProblem),
  limits: optional(LIMITS),
  breaker: optional((member, breaker) => (breaker === false ? undefined : BREAKER(member, breaker))),
});

/** Whether a value can be an integration's ID, which is also a part of addresses. */
export function isIntegrationId(value: unknown): value is string {
  return typeof value === 'string' && /^[a-z0-9][a-z0-9._-]{0,63}$/i.test(value);
}

/** What is wrong with a job's `integration`, if anything is. Having none is fine. */
export function integrationProblem({ integration, supportedContext, scope }: Unchecked): string | undefined {
  if (integration === undefined) return undefined;
  if (supportedContext === JobContext.InProcess || scope === 'platform') {
    return 'integration is only for queued jobs of a store: a store installs it, and its jobs can be held';
  }
  return INTEGRATION('integration', integration);
}

function settingsSchemaProblem(member: string, schema: unknown): string | undefined {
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
