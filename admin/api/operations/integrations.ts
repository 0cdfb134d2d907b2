import { Type } from 'typebox';
import { InvalidSettings } from '../../actions/integrations.js';
import { input, integer, orNull, pick, time } from '../json-schema.js';
import { defineOperation, type Operation } from '../operation.js';
import { Problem } from '../problem.js';

const anyObject = (description: string) =>
  Type.Unsafe<object>({ type: 'object', description, additionalProperties: true });

const INTEGRATION = Type.Object(
  {
    id: Type.String(),
    name: Type.String(),
    description: Type.String(),
    settingsSchema: orNull(anyObject('A JSON Schema. A property with `writeOnly` is a secret.')),
    jobTypeIds: Type.Array(Type.String()),
    installed: Type.Boolean(),
    settings: anyObject('The settings that are not secret.'),
    secrets: Type.Array(Type.String(), {
      description: 'The names of the secret settings that have a value.',
    }),
    savedAt: orNull(time('When the settings last changed.')),
  },
  { title: 'Integration' },
);

const UNSCOPED = 'It needs a token that is not kept to some job types or routing keys.';

function withFields(error: unknown): never {
  if (!(error instanceof InvalidSettings)) throw error;
  const errors = error.problems.map(({ field, message }) => ({
    field: field ? `/settings/${field.replaceAll('~', '~0').replaceAll('/', '~1')}` : '/settings',
    detail: message,
  }));
  throw new Problem('invalid_settings', error.message, { errors });
}

/** The operations under `/integrations`. */
export const integrationOperations: Operation[] = [
  defineOperation({
    name: 'listIntegrations',
    method: 'GET',
    path: '/integrations',
    summary: 'List the integrations that the store has or could install',
    answer: Type.Object({ integrations: Type.Array(INTEGRATION) }),
    handle: async ({ store }) => ({
      integrations: (await store.integrations.list()).map((info) => pick(INTEGRATION, info)),
    }),
  }),
  defineOperation({
    name: 'getIntegration',
    method: 'GET',
    path: '/integrations/{id}',
    summary: 'Read an integration',
    answer: INTEGRATION,
    problems: ['unknown_integration'],
    handle: async ({ store, id }) => pick(INTEGRATION, await store.integrations.get(id)),
  }),
  defineOperation({
    name: 'installIntegration',
    method: 'PUT',
    path: '/integrations/{id}',
    summary: 'Install an integration, or change its settings',
    description: UNSCOPED,
    body: input(
      {},
      { settings: anyObject('A setting that is left out stays as it is, and null removes one.') },
    ),
    answer: INTEGRATION,
    problems: ['unknown_integration', 'invalid_settings', 'no_encryption_key', 'wrong_encryption_key'],
    handle: ({ change, id, input: { settings = {} } }) =>
      change(async ({ integrations }) =>
        pick(INTEGRATION, await integrations.install(id, settings).catch(withFields)),
      ),
  }),
  defineOperation({
    name: 'uninstallIntegration',
    method: 'POST',
    path: '/integrations/{id}/uninstall',
    summary: 'Uninstall an integration',
    description: `Cancels its unfinished jobs, and deletes its schedules. Its settings are deleted once those jobs have been undone, or after 7 days. ${UNSCOPED}`,
    body: input({}),
    answer: Type.Object({
      wasInstalled: Type.Boolean(),
      cancelled: integer('How many jobs were cancelled.'),
    }),
    problems: ['unknown_integration'],
    handle: ({ change, id }) =>
      change(async ({ integrations }) => {
        const { wasInstalled, cancelled } = await integrations.uninstall(id);
        return { wasInstalled, cancelled };
      }),
  }),
];
