import type { Integration, IntegrationLimits } from '../contract/integration.js';
import { defineRoutine } from '../database/define-routine.js';
import type { Session } from '../database/session.js';
import { writeOnlyFields } from './check-integration.js';

/** What every node can know about an integration, with the number that other tables use. */
export interface StoredIntegration {
  no: number;
  id: string;
  name: string;
  description: string;
  settingsSchema: object | null;
  secretFields: readonly string[];
  limits: IntegrationLimits | null;
}

const number = defineRoutine('number_integrations', { ids: 'text[]' }).returning<Record<string, number>>();

/** The numbers of these integrations by their IDs. One that is new gets its number now. */
export async function numberIntegrations(
  session: Session,
  integrations: readonly Integration[],
): Promise<ReadonlyMap<string, number>> {
  if (integrations.length === 0) return new Map();
  const ids = [...new Set(integrations.map(({ id }) => id))];
  return new Map(Object.entries(await session.call(number, { ids })));
}

/** A checked integration as it is stored. */
export function describeIntegration(integration: Integration, no: number): StoredIntegration {
  const { id, name, description = '', settingsSchema = null, limits = {} } = integration;
  return {
    no,
    id,
    name,
    description,
    settingsSchema,
    secretFields: writeOnlyFields(settingsSchema),
    limits: Object.values(limits).some(Boolean) ? limits : null,
  };
}
