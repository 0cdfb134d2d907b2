import type { FileField } from '../contract/files.js';
import type { JobContext } from '../contract/job-context.js';
import type { JobSchedule } from '../contract/job-schedule.js';
import type { MerchantRight } from '../contract/merchant-rights.js';
import type { JobLimits, MissedRuns } from '../contract/plugin.js';
import { defineRoutine } from '../database/define-routine.js';
import { routine } from '../database/routines.js';
import type { Queryable, Session } from '../database/session.js';
import type { StoredIntegration } from './integrations.js';

/**
 * How long the stored version of a plugin is safe from replacement by an older one, after a node last renewed it. It is
 * also the time that a new version has between registering and starting.
 */
const LAPSE_MS = 60_000;

/** How a recurring plugin recurs, with its defaults filled in. */
export interface Recurrence {
  schedule: JobSchedule;
  context: JobContext;
  scope: 'tenant' | 'platform';
  editable: boolean;
  minIntervalMs: number;
  missedRuns: MissedRuns;
}

/** What every node can know about a job type, whether or not it has loaded the plugin. */
interface TypeDescription {
  id: string;
  name: string;
  description: string;
  dataSchema: object | null;
  dataVersion: number;
  /** The files that its form asks for. */
  files?: Readonly<Record<string, FileField>> | null;
  secretFields: readonly string[];
  lookupFields?: readonly string[];
  /** Null if the plugin does not say. */
  merchantsMay: readonly MerchantRight[] | null;
  recurring: Recurrence | null;
  /** Null if the plugin does not say. */
  minIntervalMs: number | null;
  limits?: JobLimits | null;
  integration?: StoredIntegration | null;
}

/** A description with the number that other tables use. */
export interface StoredType extends TypeDescription {
  no: number;
}

const TYPES = { types: 'json', lapseMs: 'int' } as const;
const register = defineRoutine('register_types', TYPES).returning<number[]>();
const renew = defineRoutine('renew_registrations', TYPES).returning<number[]>();

/** Stores job types' descriptions, and returns the types' numbers. */
export async function registerTypes(session: Session, types: readonly TypeDescription[]): Promise<number[]> {
  if (types.length === 0) return [];
  const numbers = await session.call(register, { types, lapseMs: LAPSE_MS });
  if (types.some((type) => type.recurring)) session.announce([['schedules']]);
  return numbers;
}

/** Reads a job type by its type ID. Null if no process has ever registered it. */
export const findType = defineRoutine('find_type', { id: 'uuid' }).returning<StoredType | null>();

/** Every type, by name, with whether a live node serves it and whether this store has it and has turned it off. */
export function listTypes(database: Queryable, tenantId: string | null) {
  return database.query<{ type: StoredType; served: boolean; enabled: boolean; installed: boolean }>(
    `SELECT ${routine('describe_type')}(t) AS type, ${routine('is_served')}(t.no) AS served,
            NOT EXISTS (
              SELECT FROM storejobs.disabled_plugins WHERE tenant = ${routine('tenant_no')}($1) AND type = t.no
            ) AS enabled,
            t.integration IS NULL OR ${routine('has_type')}(${routine('tenant_no')}($1), t.no) AS installed
     FROM storejobs.job_types t
     ORDER BY t.name, t.no`,
    [tenantId],
  );
}

/** Enables or disables a plugin for a store, and says whether that was a change. Null for an unknown store. */
export const enablePlugin = defineRoutine('enable_plugin', {
  tenantId: 'text',
  type: 'int',
  enabled: 'boolean',
}).returning<boolean | null>({ announce: () => [['schedules'], ['sweep']] });

/**
 * Renews the registrations that have the same schema, files, recurrence, limits, lookup fields, rights and integration as these types.
 * Returns the numbers of the types that are stored in another version, which no node has lately renewed.
 */
export function renewRegistrations(session: Session, types: readonly StoredType[]): Promise<number[]> {
  return session.call(renew, { types, lapseMs: LAPSE_MS });
}
