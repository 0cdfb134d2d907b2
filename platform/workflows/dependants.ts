import { defineRoutine } from '../database/define-routine.js';

/** A job that cannot run without another. */
export interface Dependant {
  id: number;
  name: string;
}

/** The jobs that would be cancelled along with these jobs or batches. Some may be among those given. */
export const dependantsOf = defineRoutine('dependants_of', { tenantId: 'tenant', ids: 'bigint[]' }).returning<
  Dependant[]
>();
